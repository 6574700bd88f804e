#ifndef TICKWALK_OUTSIDE_STILLNESS_CHECK_H_
#define TICKWALK_OUTSIDE_STILLNESS_CHECK_H_

#include <algorithm>

#include "base/clock.h"

namespace tickwalk::internal {

// Whether a thread stood still from its tick until a read of its memory was
// over, as the kernel's records of its context switches tell.
class StillnessCheck {
 public:
  // From a tick to the switch that it causes, the kernel copies the stack and
  // wakes the reader. That takes tens of microseconds on a virtual machine. A
  // later switch has another cause, and the thread has run until then.
  static constexpr Nanos kLongestPreemption = std::chrono::microseconds(150);

  StillnessCheck(TimePoint tick, bool is_in_kernel, TimePoint read_start,
                 TimePoint read_end)
      // A system call may go on for long before the kernel switches.
      : deadline_(is_in_kernel
                      ? read_start
                      : std::min(read_start, tick + kLongestPreemption)),
        read_end_(read_end),
        is_in_kernel_(is_in_kernel) {}

  void NoteSwitchOut(TimePoint time, bool is_preempted) {
    // To go to sleep, a thread in user code must have run on.
    has_left_in_time_ = time <= deadline_ && (is_preempted || is_in_kernel_);
  }
  // `time` is when it next got a CPU, or any before that.
  bool HeldUntil(TimePoint time) const {
    return has_left_in_time_ && time >= read_end_;
  }

 private:
  TimePoint deadline_;
  TimePoint read_end_;
  bool is_in_kernel_;
  bool has_left_in_time_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_STILLNESS_CHECK_H_
