// The stack that a tick's handler runs on. The kernel's signal frame alone
// takes over 3 KiB, which a thread with a small stack of its own may not have.
#ifndef TICKWALK_PLATFORM_SIGNAL_STACK_H_
#define TICKWALK_PLATFORM_SIGNAL_STACK_H_

#include <vector>

#include "base/address.h"

namespace tickwalk::internal {

// Gives the calling thread an alternate signal stack, and returns it. Empty if
// the thread has one already, if the system needs none, or without memory.
AddressRange AttachSignalStack() noexcept;
// Undoes that, on the same thread.
void DetachSignalStack(AddressRange stack) noexcept;

// The mappings that those stacks are cut from. POSIX systems only.
std::vector<AddressRange> ListSignalStackBlocks();
// Runs before a new block is made accessible. It holds a stack every `stride`
// bytes, each above a page that should be a guard if that costs no mapping.
void AdviseSignalStacks(AddressRange block, size_t stride) noexcept;

// Whether a handler has room for a walk below its present frame. `own` is what
// AttachSignalStack gave this thread, if anything, and `context` is the
// handler's own, or null. A guest's frames take twice the room. Signal-safe.
bool HasRoomForWalk(AddressRange own, const void* context,
                    bool has_guest) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_SIGNAL_STACK_H_
