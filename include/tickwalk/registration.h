// Tells the walker about threads, stacks and libraries ahead of time. A walk is
// safe without these calls, but has to ask the kernel about each stack page.
#ifndef TICKWALK_REGISTRATION_H_
#define TICKWALK_REGISTRATION_H_

#include <cstddef>
#include <cstdint>

#include "tickwalk/export.h"

namespace tickwalk {

// The system's own number for a thread, such as Linux's tid. Never 0.
using ThreadId = uint64_t;

// Signal-safe and thread-safe.
TICKWALK_API ThreadId CurrentThreadId() noexcept;

// Records this thread's stack bounds until it exits, prepares all that a
// handler needs, and enrols the thread in every running Profiler at once.
// Unless the thread has an alternate signal stack it gets one, so that ticks
// take none of its own stack. Idempotent. False if the system does not tell the
// bounds or has no memory. Thread-safe, not signal-safe.
TICKWALK_API bool RegisterThread() noexcept;

// Records a fiber's stack or an alternate signal stack. All of it must stay
// readable until UnregisterStack, so leave guard pages out. False if the range
// is empty or wraps, if `lowest_address` is registered already, or if there is
// no memory. Thread-safe, not signal-safe.
TICKWALK_API bool RegisterStack(const void* lowest_address,
                                size_t size) noexcept;

// False if no registered stack starts there. Thread-safe, not signal-safe.
TICKWALK_API bool UnregisterStack(const void* lowest_address) noexcept;

// Shows the walker the libraries loaded since the last call. A host with its
// own handler calls it after loading one. It is needless on Linux, but not
// on Android. A running Sampler or Profiler calls it by itself.
// Thread-safe, not signal-safe.
TICKWALK_API void RefreshModules() noexcept;

}  // namespace tickwalk

#endif  // TICKWALK_REGISTRATION_H_
