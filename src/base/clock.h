#ifndef TICKWALK_BASE_CLOCK_H_
#define TICKWALK_BASE_CLOCK_H_

#include <chrono>

namespace tickwalk::internal {

using Clock = std::chrono::steady_clock;  // Its now() is signal-safe.
using TimePoint = Clock::time_point;
using Nanos = std::chrono::nanoseconds;

// A thread's CPU time, as the kernel counts it.
struct CpuUse {
  Nanos total{};
  // These two are estimates, which grow by a kernel tick at a time.
  Nanos user{};
  Nanos system{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_CLOCK_H_
