// The jitdump format, as `perf inject --jit` reads it. Where that differs from
// the specification in Linux's tools/perf/Documentation, this follows perf.
#include "base/byte_writer.h"
#include "dwarf/eh_frame_writer.h"
#include "platform/memory.h"
#include "platform/perf_file.h"
#include "runtime/code_log.h"
#include "runtime/jit_dump_format.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {
namespace {

// There is a record for a move too, but perf does not unwind code after one. A
// fresh load at the new address does all that is needed.
using jit_dump::RecordKind;

uint64_t Now() {
  return static_cast<uint64_t>(Nanos(Clock::now().time_since_epoch()).count());
}

template <typename Writer>
void WriteRecord(ByteWriter& out, RecordKind kind, Writer write_content) {
  const size_t start = out.size();
  out.Append(kind, uint32_t{0}, Now());
  write_content();
  out.Patch(start + 4, static_cast<uint32_t>(out.size() - start));
}

void WriteDebugInfo(ByteWriter& out, const PlacedCode& code) {
  const CodeDescription& description = code.info->description;
  const auto write_entry = [&](const SourcePosition& position, size_t offset) {
    out.Append(uint64_t{code.range.begin + offset}, position.line,
               position.column);
    out.AppendTerminated(
        position.inlined < 0
            ? description.file
            : description.inlined[static_cast<size_t>(position.inlined)].file);
  };
  out.Append(uint64_t{code.range.begin},
             uint64_t{description.positions.size() + 1});
  for (const SourcePosition& position : description.positions)
    write_entry(position, position.offset);
  write_entry(description.positions.back(),
              description.size);  // perf drops the last.
  out.PadTo(8);
}

// perf puts the section at the first multiple of 8 after the code, and the
// header after the section. With no section it follows the frame pointer.
void WriteUnwindingInfo(ByteWriter& out, const CodeInfo& info) {
  const uintptr_t distance = AlignUp(info.description.size, 8);
  std::vector<FdeIndex::Entry> index;
  std::vector<uint8_t> data;
  if (!info.functions.empty())
    data = WriteEhFrame(info.functions, distance, &index);
  const auto section_size = static_cast<int32_t>(data.size());

  constexpr uint8_t kVersionAndEncodings[] = {1, 0x1b, 0x03, 0x3b};
  ByteWriter header(data);
  header.Append(kVersionAndEncodings, int32_t{-section_size - 4},
                static_cast<uint32_t>(index.size()));
  for (const FdeIndex::Entry& entry : index) {
    header.Append(
        int32_t{entry.function - static_cast<int32_t>(distance) - section_size},
        int32_t{entry.fde - section_size});
  }
  const uint64_t size = data.size();
  out.Append(size, uint64_t{size - static_cast<uint64_t>(section_size)},
             uint64_t{index.empty() ? 0 : size});
  out.AppendBytes(data.data(), data.size());
  out.PadTo(8);
}

class JitDump final : public CodeLog {
 public:
  Status Open(const std::string& folder) {
    if (Status status = PerfFile::Create(
            (folder.empty() ? "." : folder) + "/jit-", ".dump", true, &file_);
        !status.ok())
      return status;
    constexpr uint32_t kVersion = 1;
    std::vector<uint8_t> bytes;
    ByteWriter(bytes).Append(jit_dump::kMagic, kVersion, jit_dump::kHeaderSize,
                             file_->elf_machine(), uint32_t{0},
                             file_->process_id(), Now(), uint64_t{0});
    return file_->Append(bytes);
  }

  Status Write(const PlacedCode& code) override {
    std::vector<uint8_t> bytes;
    ByteWriter out(bytes);
    const CodeDescription& description = code.info->description;
    if (!description.positions.empty())
      WriteRecord(out, RecordKind::kDebugInfo,
                  [&] { WriteDebugInfo(out, code); });
    WriteRecord(out, RecordKind::kUnwindingInfo,
                [&] { WriteUnwindingInfo(out, *code.info); });
    WriteRecord(out, RecordKind::kLoad, [&] {
      const uint64_t start = code.range.begin;
      out.Append(file_->process_id(), static_cast<uint32_t>(CurrentThreadId()),
                 start, start, uint64_t{description.size}, loads_++);
      out.AppendTerminated(description.name);
      // Code that cannot be read stays zeros: only annotation needs it.
      bytes.resize(bytes.size() + description.size);
      CopyWithoutFault(code.range.begin,
                       &bytes[bytes.size() - description.size],
                       description.size);
    });
    return file_->Append(bytes);
  }

  Status Finish() override {
    std::vector<uint8_t> bytes;
    ByteWriter out(bytes);
    WriteRecord(out, RecordKind::kClose, [] {});
    return file_->Append(bytes);
  }

 private:
  std::unique_ptr<PerfFile> file_;
  uint64_t loads_ = 0;
};

}  // namespace

Status OpenJitDump(const std::string& folder, std::unique_ptr<CodeLog>* log) {
  auto dump = std::make_unique<JitDump>();
  Status status = dump->Open(folder);
  if (status.ok()) *log = std::move(dump);
  return status;
}

}  // namespace tickwalk::internal
