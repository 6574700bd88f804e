#ifndef TICKWALK_GUESTS_HOTSPOT_STEPPER_H_
#define TICKWALK_GUESTS_HOTSPOT_STEPPER_H_

#include <optional>

#include "guests/hotspot/layout.h"

namespace tickwalk::internal {

// Guest::StepOut, for a frame in HotSpot's code cache. Signal-safe.
std::optional<RuntimeStep> StepOutOfHotSpotFrame(const HotSpotLayout& layout,
                                                 GuestMemory& memory,
                                                 const Frame& frame,
                                                 bool is_innermost,
                                                 StackReader& stack) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_STEPPER_H_
