#ifndef TICKWALK_BASE_CLOCK_H_
#define TICKWALK_BASE_CLOCK_H_

#include <chrono>
#include <cstdint>

namespace tickwalk::internal {

using Clock = std::chrono::steady_clock;  // Its now() is signal-safe.
using TimePoint = Clock::time_point;
using Nanos = std::chrono::nanoseconds;

// A seed for choices that should differ from run to run.
inline uint32_t SeedFromClock() {
  return static_cast<uint32_t>(Clock::now().time_since_epoch().count());
}

// At a steady beat, each poll could find periodic work at the same point. So
// this takes up to a quarter off a pause, by the clock's own last digits.
inline Nanos Unevenly(Nanos pause) {
  return pause - pause * (SeedFromClock() * 2654435761U >> 24) / 1024;
}

// A thread's CPU time, as the kernel counts it.
struct CpuUse {
  Nanos total{};
  // These two are estimates, which grow by a kernel tick at a time.
  Nanos user{};
  Nanos system{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_CLOCK_H_
