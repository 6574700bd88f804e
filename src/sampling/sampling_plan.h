#ifndef TICKWALK_SAMPLING_SAMPLING_PLAN_H_
#define TICKWALK_SAMPLING_SAMPLING_PLAN_H_

#include <cstddef>
#include <cstdint>

#include "base/clock.h"
#include "tickwalk/profiler.h"

namespace tickwalk::internal {

// Holds no pointers, so that `tickwalk record` can hand it to a program.
struct SamplingPlan {
  Nanos period{};
  size_t max_frames = 0;
  int signal = 0;
  Unwinder unwinder = Unwinder::kAuto;
  ProfileClock clock = ProfileClock::kCpu;
  TickSource source = TickSource::kAuto;
  int perf_tag = -1;  // Of the PerfEvents whose ticks count, if any.
  // What the samples say that they are from. An image is one run of exec, and
  // the processes forked from it.
  uint32_t process = 0;
  uint32_t image = 0;
  int detuning = 173;  // In ten-thousandths of the period.

  bool is_wall() const { return clock == ProfileClock::kWall; }
  bool may_use_perf() const {
    return !is_wall() &&
           (source == TickSource::kAuto || source == TickSource::kPerf);
  }
  // A little short of the period. Work that repeats at a round interval would
  // else be caught at the same point every time.
  Nanos detuned_period() const { return period * (10'000 - detuning) / 10'000; }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLING_PLAN_H_
