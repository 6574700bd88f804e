#ifndef TICKWALK_SYMBOLS_ELF_FUNCTION_RANGES_H_
#define TICKWALK_SYMBOLS_ELF_FUNCTION_RANGES_H_

#include <cstdint>
#include <vector>

#include "dwarf/eh_frame.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {

// Where each function begins and ends, from the unwind table, which stripping
// leaves in place. The file must outlive it. Any bytes are safe input.
class FunctionRanges {
 public:
  explicit FunctionRanges(const ElfFile& file);

  // In the file's own addresses. Empty if the table has no function there.
  AddressRange Find(uint64_t address);
  size_t memory() const {
    return built_index_.capacity() * sizeof(FdeIndex::Entry);
  }

 private:
  MemoryView frames_;
  std::vector<FdeIndex::Entry> built_index_;  // If the linker has left none.
  FdeIndex index_;                            // Its entries are read in place.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_FUNCTION_RANGES_H_
