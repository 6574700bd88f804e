#ifndef TICKWALK_DWARF_CFI_PROGRAM_H_
#define TICKWALK_DWARF_CFI_PROGRAM_H_

#include <cstdint>

#include "dwarf/eh_frame.h"
#include "dwarf/unwind_row.h"

namespace tickwalk::internal {

// Runs a record's call frame instructions as far as `pc`, which it covers.
// Any bytes are safe input. Signal-safe.
bool RunCfiProgram(MemoryView& frames, const Fde& fde, uintptr_t pc,
                   UnwindRow* row) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_DWARF_CFI_PROGRAM_H_
