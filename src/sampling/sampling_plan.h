#ifndef TICKWALK_SAMPLING_SAMPLING_PLAN_H_
#define TICKWALK_SAMPLING_SAMPLING_PLAN_H_

#include <cstddef>
#include <cstdint>

#include "base/clock.h"
#include "tickwalk/profiler.h"

namespace tickwalk::internal {

class SampleBuffer;

// How to sample. It holds no pointer, so `tickwalk record` can share it with
// programs.
struct SamplingOptions {
  Nanos period{};
  size_t max_frames = 0;
  int signal = 0;
  Unwinder unwinder = Unwinder::kAuto;
  ProfileClock clock = ProfileClock::kCpu;
  // On the wall clock: whether the system hides the stacks of waiting threads.
  bool are_waits_hidden = false;
  bool may_interrupt_waits = false;  // To get those stacks all the same.
  // SettleSource replaces kAuto. It may choose again unless the user chose.
  TickSource source = TickSource::kAuto;
  bool is_source_required = false;
  uint64_t heap_interval = 0;  // 0 if the heap is not sampled.

  bool is_wall() const { return clock == ProfileClock::kWall; }
  // With a WaitWatcher, the tick source counts CPU time as on the CPU clock.
  bool watches_waits() const {
    return is_wall() && (!are_waits_hidden || !may_interrupt_waits);
  }
  bool interrupts_waits() const { return is_wall() && !watches_waits(); }
};

// The options, with what one process adds to them.
struct SamplingPlan : SamplingOptions {
  // What the samples say that they are from. Under `record` each call of exec
  // gets a number, which the processes forked from that program keep.
  uint32_t process = 0;
  uint32_t exec = 0;
  uint32_t parent = 0;  // Set only under `record`.
  // Where the agent describes the generated code that its samples pass through.
  const SampleBuffer* descriptions = nullptr;
  // If set, the handler takes a sample only when this returns other than 0.
  int (*filter)(void* argument) = nullptr;
  void* filter_argument = nullptr;
  // If set, it has the buffer's reader poll at once.
  void (*wake_reader)(void* argument) = nullptr;
  void* wake_argument = nullptr;
  // Giving a thread its ticks at birth costs over a tenth of a millisecond, so
  // on average it is done only this often. The others start on their timers.
  Nanos welcome_interval{};

  bool is_of_agent() const { return descriptions != nullptr; }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLING_PLAN_H_
