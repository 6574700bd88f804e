#include "symbols/elf/function_ranges.h"

namespace tickwalk::internal {
namespace {

MemoryView ViewOf(const ElfFile& file, const char* name) {
  const ElfFile::Section* section = file.FindSection(name);
  if (section == nullptr) return {AddressRange(), name};
  const auto begin = static_cast<uintptr_t>(section->address);
  return {{begin, begin + section->stored.size()}, section->stored.data()};
}

}  // namespace

FunctionRanges::FunctionRanges(const ElfFile& file)
    : frames_(ViewOf(file, ".eh_frame")) {
  MemoryView header = ViewOf(file, ".eh_frame_hdr");
  const FdeIndex linkers = ReadFdeIndex(header, header.range().begin);
  if (const uintptr_t entries = ToAddress(header.InPlace(linkers.entries));
      entries != 0 && !linkers.entries.empty()) {
    index_ = {linkers.base, {entries, entries + linkers.entries.size()}};
    return;
  }
  built_index_ = BuildFdeIndex(frames_, frames_.range());
  index_ = {frames_.range().begin,
            {ToAddress(built_index_.data()),
             ToAddress(built_index_.data() + built_index_.size())}};
}

AddressRange FunctionRanges::Find(uint64_t address) {
  const auto pc = static_cast<uintptr_t>(address);
  const uintptr_t record = SearchFdeIndex(index_, pc);
  Fde fde;
  return record != 0 && ReadFde(frames_, record, &fde) && fde.code.Contains(pc)
             ? fde.code
             : AddressRange();
}

}  // namespace tickwalk::internal
