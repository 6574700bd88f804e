// Hand-written code, such as OpenBLAS's kernels, may have no unwind table, copy
// sp into a register other than the frame pointer, and then realign its stack.
// Its one epilogue, which copies sp back, can be tens of kilobytes away.
#ifndef TICKWALK_ARCH_X64_SAVED_SP_H_
#define TICKWALK_ARCH_X64_SAVED_SP_H_

#include <optional>

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::x64 {

// Unset unless `pc` is in such a function, before that epilogue. Signal-safe.
std::optional<SavedSpRule> FindSavedSp(MemoryView& code, uintptr_t pc) noexcept;

}  // namespace tickwalk::internal::x64

#endif  // TICKWALK_ARCH_X64_SAVED_SP_H_
