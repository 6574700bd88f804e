// What each of a thread's ticks weighs, when the kernel sends them.
//
// A CPU timer fires only at the kernel's own tick, so it is coarse, but it sees
// system time and interrupts no call. Its tick weighs the CPU time since the
// last one. What follows a thread's last tick is never charged; to make up for
// that on average, the first weighs a full step however soon it comes. The
// Ledger corrects that when the thread ends.
//
// A perf event is fine-grained, but sees user time alone. Once its ticks arrive
// each weighs its interval, and the timer's weigh only the system time gained.
//
// A thread that gets its event at birth needs no timer for its user time. Its
// first tick comes at a random point of the first period, so that short threads
// are sampled evenly. An event has just one interval, so these *early ticks* go
// on at that short one until it is replaced, and one in each period counts.
#ifndef TICKWALK_LEDGER_TICK_ACCOUNT_H_
#define TICKWALK_LEDGER_TICK_ACCOUNT_H_

#include <algorithm>

#include "ledger/charge.h"
#include "ledger/lock_detector.h"
#include "ledger/tick_interval.h"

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
    if (has_perf_ticks_) return Nanos(1);
    return std::max(phase / kernel_tick_ * kernel_tick_, Nanos(1));
  }
  bool has_perf_ticks() const { return has_perf_ticks_; }
  void ExpectEarlyTicks(Nanos interval) {
    has_perf_ticks_ = awaits_event_ = true;
    early_interval_ = interval;
  }

  // For a timer that fires at each kernel tick: whether this is the one nearest
  // to the end of a period. The time of one that is not goes to the next.
  bool IsDue(const CpuUse& now) const {
    return has_perf_ticks_ || is_first_ || step_ == kernel_tick_ ||
           now.total - last_.total >= step_ - kernel_tick_ / 2;
  }

  // The last kernel tick fell into a perf tick's own work. The event has
  // counted that time already.
  void NoteOwnSystemTime() { has_own_system_time_ = true; }

  Charge WeighTimerTick(const CpuUse& now) {
    const Nanos user = now.user - last_.user;
    const Nanos own =
        std::exchange(has_own_system_time_, false) ? kernel_tick_ : Nanos();
    const Nanos system = std::max(now.system - last_.system - own, Nanos());
    Charge charge = {now.total - last_.total,
                     system > (has_perf_ticks_ ? Nanos() : user)
                         ? ThreadState::kSystem
                         : ThreadState::kUser};
    const Nanos uncharged = now.total - charged_until_;
    const Nanos by_perf_ticks = charged_until_ - charged_at_last_;
    const Nanos unseen = charge.weight - std::max(by_perf_ticks, user) - system;
    if (by_perf_ticks != Nanos()) perf_ticks_seen_at_ = now.total;
    if (user > kRareSteps * (step_ + kernel_tick_)) {
      // A long system call delays a tick too, but only a blocked signal does in
      // user code. That time is unsampled, not charged to where the block ends.
      charge.weight =
          has_perf_ticks_ ? Nanos() : std::min(charge.weight, step_);
      charged_until_ = now.total - charge.weight;
    } else if (has_perf_ticks_ && unseen > kRareSteps * step_ &&
               by_perf_ticks < kRareSteps * step_) {
      // The clock has jumped, as when a virtual machine's host holds up the
      // CPU. This tick comes where that ends. A late perf tick may come there
      // too, so one step is left for it to charge.
      charge.weight = system + unseen - step_;
      charge.is_estimated = true;
    } else if (has_perf_ticks_ && system == Nanos()) {
      // A small lag may be system time that no kernel tick has met yet. The
      // rest is what no event can count, such as the cost of waking up, and
      // nothing shows whose that is. But if perf ticks stop coming, the timer
      // stands in, and sooner if the first is late: a busy reader opens no
      // event.
      const Nanos lag = (awaits_event_ ? 1 : kRareSteps) * step_;
      charge = {std::max(uncharged - lag, Nanos()), ThreadState::kUser,
                /*is_estimated=*/true};
      if (now.total - perf_ticks_seen_at_ < lag)
        charged_until_ += std::exchange(charge.weight, {});
    } else if (has_perf_ticks_) {
      // The kernel's figure is right on average, but noisy. The usual lag is
      // worked off over as many ticks as it has steps. A weight cannot be under
      // zero, so it may be no further over the figure either. And the thread is
      // never more than a kernel tick ahead of its clock.
      charge.weight = std::min({system + (uncharged - system) / kRareSteps,
                                2 * system, uncharged + kernel_tick_});
    } else if (is_first_) {
      charge.weight = std::max(charge.weight, step_);
    }
    if (!has_perf_ticks_)
      charge.is_estimated =
          lock_detector_.IsLocked(now.total - last_.total, user + system);
    is_first_ = false;
    last_ = now;
    charge.weight = AddToCharged(std::max(charge.weight, Nanos()));
    charged_at_last_ = charged_until_;
    return charge;
  }

  // `now` is the thread's CPU time.
  Nanos WeighEarlyTick(Nanos period, Nanos now) {
    awaits_event_ = false;
    if (early_due_ == Nanos()) early_due_ = now;
    // A tick that fell due in the kernel never came.
    const Nanos overdue = now - early_interval_ / 2 - early_due_;
    if (overdue > Nanos()) early_due_ += (overdue / period + 1) * period;
    if (now + early_interval_ / 2 < early_due_) return {};
    early_due_ += period;
    return AddToCharged(period);
  }

  // The timer has charged the time up to its last tick. On average that covers
  // half of the first perf tick's period.
  Nanos WeighFirstPerfTick(Nanos period, const CpuUse& now) {
    has_perf_ticks_ = true;
    last_ = now;
    return AddToCharged(period / 2);
  }
  // It needs no clock. Reading the thread's own would let the scheduler switch
  // threads just then, and so tie the end of each turn on a CPU to a tick.
  Nanos WeighPerfTick(TickInterval interval, Nanos period) {
    awaits_event_ = false;
    const bool is_new = std::exchange(interval_, interval) != interval;
    return AddToCharged(interval.Length(period) +
                        (is_new ? interval.Carried(period) : Nanos()));
  }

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
  Nanos charged_at_last_ = charged_until_;  // Of the timer's ticks.
  Nanos perf_ticks_seen_at_ = charged_until_;
  LockDetector lock_detector_{kernel_tick_};
  TickInterval interval_;  // Of the last perf tick.
  Nanos early_interval_{};
  Nanos early_due_{};  // Zero until the first has come.
  bool is_first_ = true;
  bool has_own_system_time_ = false;
  bool has_perf_ticks_ = false;
  bool awaits_event_ = false;  // It was promised one, and no tick has come.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_TICK_ACCOUNT_H_
