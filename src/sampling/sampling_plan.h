#ifndef TICKWALK_SAMPLING_SAMPLING_PLAN_H_
#define TICKWALK_SAMPLING_SAMPLING_PLAN_H_

#include <cstddef>
#include <cstdint>

#include "base/clock.h"
#include "tickwalk/profiler.h"

namespace tickwalk::internal {

class SampleBuffer;

// `tickwalk record` hands a copy to each program, which follows none of its
// pointers.
struct SamplingPlan {
  Nanos period{};
  size_t max_frames = 0;
  int signal = 0;
  Unwinder unwinder = Unwinder::kAuto;
  ProfileClock clock = ProfileClock::kCpu;
  // On the wall clock: why waiting threads' stacks cannot be read, or null if
  // they can. Only the process that made the plan may read the text.
  const char* why_waits_are_hidden = nullptr;
  bool may_interrupt_waits = false;  // To get those stacks all the same.
  // SettleSource replaces kAuto. It may choose again unless the user chose.
  TickSource source = TickSource::kAuto;
  bool is_source_required = false;
  // What the samples say that they are from. An image is one run of exec, and
  // the processes forked from it.
  uint32_t process = 0;
  uint32_t image = 0;
  int detuning = 173;  // In ten-thousandths of the period.

  // Where the agent describes the generated code that its samples pass through.
  const SampleBuffer* descriptions = nullptr;
  // If set, the handler takes a sample only when this returns other than 0.
  int (*filter)(void* argument) = nullptr;
  void* filter_argument = nullptr;

  bool is_wall() const { return clock == ProfileClock::kWall; }
  // With a WaitWatcher, the tick source counts CPU time as on the CPU clock.
  bool watches_waits() const {
    return is_wall() &&
           (why_waits_are_hidden == nullptr || !may_interrupt_waits);
  }
  bool interrupts_waits() const { return is_wall() && !watches_waits(); }
  // A little short of the period. Otherwise work that repeats at a round
  // interval would be caught at the same point every time.
  Nanos detuned_period() const { return period * (10'000 - detuning) / 10'000; }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLING_PLAN_H_
