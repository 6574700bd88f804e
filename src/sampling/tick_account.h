// What each of a thread's ticks weighs, when the kernel sends them.
//
// A CPU timer fires only at the kernel's own tick, so it is coarse, but it sees
// system time and interrupts no call. Its tick weighs the CPU time since the
// last one. What follows a thread's last tick is never charged; to make up for
// that on average, the first weighs a full step however soon it comes.
//
// A perf event is fine-grained, but sees user time alone. Once its ticks arrive
// each weighs a period, and the timer's weigh only the system time gained.
#ifndef TICKWALK_SAMPLING_TICK_ACCOUNT_H_
#define TICKWALK_SAMPLING_TICK_ACCOUNT_H_

#include <algorithm>

#include "base/clock.h"
#include "base/thread_state.h"
#include "platform/thread_timer.h"

namespace tickwalk::internal {

// Signal-safe. One thread uses it at a time.
class TickAccount {
 public:
  TickAccount(Nanos period, Nanos kernel_tick, const CpuUse& start)
      : kernel_tick_(kernel_tick),
        step_(std::max(period, kernel_tick)),
        last_(start),
        charged_until_(start.total) {}

  // A timer set to this fires at a kernel tick that is `phase` into its period.
  Nanos FirstExpiry(Nanos phase) const {
    return std::max(phase / kernel_tick_ * kernel_tick_, Nanos(1));
  }
  bool has_perf_ticks() const { return has_perf_ticks_; }

  // For a timer that fires at each kernel tick: whether this is the one nearest
  // to the end of a period. The time of one that is not goes to the next.
  bool IsDue(const CpuUse& now) const {
    return has_perf_ticks_ || is_first_ || step_ == kernel_tick_ ||
           now.total - last_.total >= step_ - kernel_tick_ / 2;
  }

  // Call it before WeighTimerTick.
  ThreadState StateOfTimerTick(const CpuUse& now) const {
    const Nanos user = has_perf_ticks_ ? Nanos() : now.user - last_.user;
    return now.system - last_.system > user ? ThreadState::kSystem
                                            : ThreadState::kUser;
  }
  Nanos WeighTimerTick(const CpuUse& now) {
    // A long system call delays a tick too, but only a blocked signal does in
    // user code. That time is missed, not charged to where the block ends.
    const bool was_blocked = now.user - last_.user > 4 * (step_ + kernel_tick_);
    Nanos weight = now.total - last_.total;
    if (was_blocked) {
      weight = has_perf_ticks_ ? Nanos() : std::min(weight, step_);
      charged_until_ = now.total - weight;
    } else if (has_perf_ticks_ && now.system == last_.system) {
      // Perf ticks merge when a virtual CPU stalls. A small lag is only noise.
      weight = now.total - charged_until_ - 4 * step_;
    } else if (has_perf_ticks_) {
      // The estimate is unbiased but noisy, so lean it towards the true total.
      const Nanos estimate = now.system - last_.system;
      weight = std::min(estimate + (now.total - charged_until_ - estimate) / 4,
                        2 * estimate);
    } else if (is_first_) {
      weight = std::max(weight, step_);
    }
    is_first_ = false;
    last_ = now;
    return AddToCharged(std::max(weight, Nanos()));
  }

  // The timer has already charged the time before the first perf tick.
  Nanos WeighFirstPerfTick(Nanos period, const CpuUse& now) {
    has_perf_ticks_ = true;
    last_ = now;
    return AddToCharged(period / 2);
  }
  Nanos WeighPerfTick(Nanos period) { return AddToCharged(period); }

 private:
  Nanos AddToCharged(Nanos weight) {
    charged_until_ += weight;
    return weight;
  }

  Nanos kernel_tick_;
  Nanos step_;  // The usual time between two of the timer's ticks.
  CpuUse last_;
  Nanos charged_until_;
  bool is_first_ = true;
  bool has_perf_ticks_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_TICK_ACCOUNT_H_
