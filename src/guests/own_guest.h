// The runtimes in this process, for a Profiler or the agent.
#ifndef TICKWALK_GUESTS_OWN_GUEST_H_
#define TICKWALK_GUESTS_OWN_GUEST_H_

#include <cstddef>
#include <span>

#include "guests/guest.h"
#include "tickwalk/register_state.h"

namespace tickwalk::internal {

// Looks for runtimes among the modules that are loaded now, unless those are
// the same as last time. These three are thread-safe, but not signal-safe.
TICKWALK_CORE_PRIVATE void FindOwnGuests();
// The same for one library, whose constructors have yet to run.
void FindOwnGuestsInNewLibrary(uintptr_t code);
// The same for the library whose function a new thread is about to run, if it
// is some runtime's `lasting_library`. Any other library costs no lock. Returns
// whether this one is a new runtime, which then stays loaded.
bool FindOwnGuestAround(uintptr_t thread_routine);

// Signal-safe.
bool HasOwnGuests() noexcept;
GuestList OwnGuests() noexcept;

// Writes a thread's guest frames into `room`, and returns their size. With
// `interrupted` this is that thread's signal handler. Otherwise the thread may
// wake meanwhile, and the caller must then discard the result. Signal-safe.
size_t ReadOwnGuestFrames(NativeStack stack, const RegisterState* interrupted,
                          std::span<char> room) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_OWN_GUEST_H_
