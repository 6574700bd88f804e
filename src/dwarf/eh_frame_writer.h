#ifndef TICKWALK_DWARF_EH_FRAME_WRITER_H_
#define TICKWALK_DWARF_EH_FRAME_WRITER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "dwarf/eh_frame.h"

namespace tickwalk::internal {

// Writes the functions' records as a whole .eh_frame section that begins
// `distance` bytes after their code. Each Fde's code range is in offsets, and
// its instructions are in this process's memory. `index` gets each function's
// offset and its record's.
std::vector<uint8_t> WriteEhFrame(std::span<const Fde> functions,
                                  uintptr_t distance,
                                  std::vector<FdeIndex::Entry>* index);

}  // namespace tickwalk::internal

#endif  // TICKWALK_DWARF_EH_FRAME_WRITER_H_
