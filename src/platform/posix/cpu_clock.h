#ifndef TICKWALK_PLATFORM_POSIX_CPU_CLOCK_H_
#define TICKWALK_PLATFORM_POSIX_CPU_CLOCK_H_

#include <ctime>
#include <optional>

#include "base/clock.h"

namespace tickwalk::internal {

inline Nanos ToNanos(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

inline std::optional<Nanos> ReadClock(clockid_t clock) {
  timespec time = {};
  return clock_gettime(clock, &time) == 0 ? std::optional(ToNanos(time))
                                          : std::nullopt;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_CPU_CLOCK_H_
