#ifndef TICKWALK_UNWIND_CFI_PROGRAM_H_
#define TICKWALK_UNWIND_CFI_PROGRAM_H_

#include <cstdint>

#include "unwind/eh_frame.h"
#include "unwind/unwind_row.h"

namespace tickwalk::internal {

// Runs a record's call frame instructions as far as `pc`, which it covers.
// Any bytes are safe input. Signal-safe.
bool RunCfiProgram(MemoryView& frames, const Fde& fde, uintptr_t pc,
                   UnwindRow* row) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_CFI_PROGRAM_H_
