#include "dwarf/eh_frame_writer.h"

#include "base/byte_writer.h"

namespace tickwalk::internal {
namespace {

// Leaves room for the length, and fills it in after `write_content`.
template <typename Writer>
size_t WriteRecord(ByteWriter& out, AddressRange instructions,
                   Writer write_head) {
  const size_t start = out.size();
  out.Append(uint32_t{0});
  write_head();
  out.AppendBytes(ToPointer(instructions.begin), instructions.size());
  out.PadTo(8);  // With DW_CFA_nop.
  out.Patch(start, static_cast<uint32_t>(out.size() - start - 4));
  return start;
}

}  // namespace

std::vector<uint8_t> WriteEhFrame(std::span<const Fde> functions,
                                  uintptr_t distance,
                                  std::vector<FdeIndex::Entry>* index) {
  constexpr uint8_t kVersion = 1;
  constexpr uint8_t kFromHereIn4Bytes = 0x1b;
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  for (const Fde& fde : functions) {
    const size_t cie = WriteRecord(out, fde.initial_instructions, [&] {
      out.Append(uint32_t{0}, kVersion);
      out.AppendTerminated("zR");
      out.AppendUleb128(fde.code_alignment);
      out.AppendSleb128(fde.data_alignment);
      out.Append(static_cast<uint8_t>(fde.return_register), uint8_t{1},
                 kFromHereIn4Bytes);
    });
    const size_t record = WriteRecord(out, fde.instructions, [&] {
      out.Append(static_cast<uint32_t>(out.size() - cie));
      out.Append(static_cast<uint32_t>(fde.code.begin - distance - out.size()),
                 static_cast<uint32_t>(fde.code.size()), uint8_t{0});
    });
    if (index != nullptr)
      index->push_back(
          {static_cast<int32_t>(fde.code.begin), static_cast<int32_t>(record)});
  }
  out.Append(uint32_t{0});
  return bytes;
}

}  // namespace tickwalk::internal
