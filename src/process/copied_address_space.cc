#include "process/copied_address_space.h"

#include <elf.h>

namespace tickwalk::internal {

void CopiedAddressSpace::AddUnreadableCode(AddressRange code) {
  IndexedModule module;
  module.code = code;
  module.permanent = true;
  modules_.Add(module);
}

void CopiedAddressSpace::AddCode(std::shared_ptr<const ElfFile> elf,
                                 uintptr_t bias, AddressRange code) {
  const auto place = [bias](uint64_t address, uint64_t size) {
    return AddressRange{static_cast<uintptr_t>(bias + address),
                        static_cast<uintptr_t>(bias + address + size)};
  };
  IndexedModule module;
  module.code = code;
  module.permanent = true;
  if (const uint64_t entry = elf->entry_point())
    module.entry_point = place(entry, 0).begin;
  File& kept = files_.emplace_back();
  module.file_bytes = kept.bytes;
  size_t count = 0;
  for (const ElfFile::Segment& segment : elf->segments()) {
    const std::string_view bytes =
        Slice(elf->bytes(), segment.offset, segment.size);
    const AddressRange range = place(segment.address, bytes.size());
    if (segment.type == PT_GNU_EH_FRAME) module.eh_frame_hdr = range;
    if (segment.type != PT_NULL && segment.type == Cpu::kOwnTableSegment)
      module.own_table = range;
    if (segment.type != PT_LOAD || bytes.empty()) continue;
    // There may be more segments than ranges, so neighbours that lie the same
    // way in the file become one.
    if (count != 0 && range.begin >= module.readable[count - 1].end &&
        ToAddress(bytes.data()) - range.begin ==
            ToAddress(kept.bytes[count - 1]) -
                module.readable[count - 1].begin) {
      module.readable[count - 1].end = range.end;
      continue;
    }
    if (count == Module::kMaxRanges) continue;
    module.readable[count] = range;
    kept.bytes[count++] = bytes.data();
  }
  if (const ElfFile::Section* frames = elf->FindSection(".eh_frame");
      frames != nullptr && module.eh_frame_hdr.empty())
    module.eh_frame = place(frames->address, frames->stored.size());
  kept.elf = std::move(elf);
  modules_.Add(module);
}

}  // namespace tickwalk::internal
