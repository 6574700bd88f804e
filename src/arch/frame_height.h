#ifndef TICKWALK_ARCH_FRAME_HEIGHT_H_
#define TICKWALK_ARCH_FRAME_HEIGHT_H_

#include <cstdint>
#include <optional>

#include "arch/code_scan.h"

namespace tickwalk::internal {

// How far the frame pointer lies above sp at `pc`, from following every path
// through the function. Unset if that is not one constant, as after alloca, or
// if the function is not understood. Not signal-safe.
std::optional<int32_t> FindFrameHeight(StepFunction step, MemoryView& code,
                                       AddressRange function, uintptr_t pc);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ARCH_FRAME_HEIGHT_H_
