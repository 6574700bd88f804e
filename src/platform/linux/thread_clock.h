#ifndef TICKWALK_PLATFORM_LINUX_THREAD_CLOCK_H_
#define TICKWALK_PLATFORM_LINUX_THREAD_CLOCK_H_

#include <cstdint>
#include <ctime>

#include "tickwalk/registration.h"

namespace tickwalk::internal {

enum class CpuClock : uint32_t { kUserAndSystem, kUser, kScheduler };

// The kernel's encoding, which pthread_getcpuclockid would give if there were a
// pthread_t to ask with.
inline clockid_t ThreadClock(ThreadId thread, CpuClock clock) {
  constexpr uint32_t kPerThread = 4;
  return static_cast<clockid_t>(~static_cast<uint32_t>(thread) << 3 |
                                kPerThread | static_cast<uint32_t>(clock));
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_THREAD_CLOCK_H_
