// What each of a thread's ticks weighs, when the kernel sends them.
//
// A CPU timer fires only at the kernel's own tick, so it is coarse, but it sees
// system time and interrupts no call. Its tick weighs the CPU time since the
// last one. What follows a thread's last tick is never charged; to make up for
// that on average, the first weighs a full step however soon it comes. The
// Ledger corrects that when the thread ends.
//
// A perf event is fine-grained, but sees user time alone. Once its ticks arrive
// each weighs a period, and the timer's weigh only the system time gained.
#ifndef TICKWALK_LEDGER_TICK_ACCOUNT_H_
#define TICKWALK_LEDGER_TICK_ACCOUNT_H_

#include <algorithm>

#include "ledger/charge.h"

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

  Charge WeighTimerTick(const CpuUse& now) {
    const Nanos user = now.user - last_.user;
    const Nanos system = now.system - last_.system;
    Charge charge = {now.total - last_.total,
                     system > (has_perf_ticks_ ? Nanos() : user)
                         ? ThreadState::kSystem
                         : ThreadState::kUser};
    const Nanos uncharged = now.total - charged_until_;
    if (user > kRareSteps * (step_ + kernel_tick_)) {
      // A long system call delays a tick too, but only a blocked signal does in
      // user code. That time is unsampled, not charged to where the block ends.
      charge.weight =
          has_perf_ticks_ ? Nanos() : std::min(charge.weight, step_);
      charged_until_ = now.total - charge.weight;
    } else if (has_perf_ticks_ && system == Nanos()) {
      // Perf ticks merge when a virtual CPU stalls. A smaller lag may be system
      // time that no kernel tick has met yet.
      charge = {uncharged - kRareSteps * step_, ThreadState::kUser,
                /*is_estimated=*/true};
    } else if (has_perf_ticks_) {
      // The kernel's figure is right on average, but noisy. The usual lag is
      // worked off over as many ticks as it has steps. A weight cannot be under
      // zero, so it may be no further over the figure either.
      charge.weight =
          std::min(system + (uncharged - system) / kRareSteps, 2 * system);
    } else if (is_first_) {
      charge.weight = std::max(charge.weight, step_);
    }
    is_first_ = false;
    last_ = now;
    charge.weight = AddToCharged(std::max(charge.weight, Nanos()));
    return charge;
  }

  // The timer has charged the time up to its last tick. On average that covers
  // half of the first perf tick's period.
  Nanos WeighFirstPerfTick(Nanos period, const CpuUse& now) {
    has_perf_ticks_ = true;
    last_ = now;
    return AddToCharged(period / 2);
  }
  Nanos WeighPerfTick(Nanos period) { return AddToCharged(period); }

 private:
  // A thread that runs in bursts meets the kernel's ticks at random, once in
  // each step of its time on average. It goes n steps without one with a chance
  // of e^-n, and 4 is the least n for which that is under 2%.
  static constexpr int kRareSteps = 4;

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

#endif  // TICKWALK_LEDGER_TICK_ACCOUNT_H_
