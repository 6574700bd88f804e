// For tracers that replace return addresses with a trampoline's.
#ifndef TICKWALK_RETURN_ADDRESS_H_
#define TICKWALK_RETURN_ADDRESS_H_

#include "tickwalk/export.h"

namespace tickwalk {

// Maps a stack slot to the place where its real return address is: the slot
// itself if that has not been replaced. It must be signal-safe, and be able to
// take any readable slot.
using ReturnAddressResolver = void** (*)(void** slot);

// Holds for every later walk, until it is set again. Null removes it.
// Signal-safe and thread-safe.
TICKWALK_API void SetReturnAddressResolver(
    ReturnAddressResolver resolver) noexcept;

// What a moving collector patches in place of `slot`. Signal-safe and
// thread-safe.
TICKWALK_API void** ResolveReturnAddressSlot(void** slot) noexcept;

}  // namespace tickwalk

#endif  // TICKWALK_RETURN_ADDRESS_H_
