#include "ledger/run_account.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

Charge SystemTime(Nanos gap) {
  return {gap, ThreadState::kSystem, /*is_estimated=*/true};
}

}  // namespace

void RunAccount::Recent::Update(const Stack& latest, bool is_of_this_kind) {
  ticks_left = is_of_this_kind ? kNearTicks : std::max(ticks_left - 1, 0);
  if (is_of_this_kind) stack = latest;
}

Nanos RunAccount::UnchargedAt(TimePoint time) {
  if (on_cpu_since_ && time > *on_cpu_since_) {
    const Nanos more = time - *std::exchange(on_cpu_since_, time);
    uncharged_ += more;
    seen_ += more;
  }
  return uncharged_;
}

void RunAccount::Switch(TimePoint time, bool is_on_cpu) {
  // Two starts in a row mean that the stop between them was lost, or that the
  // thread was runnable, not running, when it was attached.
  if (!is_on_cpu) UnchargedAt(time);
  if (is_on_cpu) ++turns_;
  on_cpu_since_ = is_on_cpu ? std::optional(time) : std::nullopt;
}

void RunAccount::NoteWakeUp(TimePoint time) {
  if (asleep_since_) last_sleep_ = time - *std::exchange(asleep_since_, {});
  ++wake_ups_;
  ++wake_ups_in_interval_;
  has_slept_since_tick_ = true;
}

// A look is most likely to find a long sleep, but short ones cost as much.
bool RunAccount::WantsSleepingStack(TimePoint now) const {
  return asleep_since_ && now - *asleep_since_ < 2 * last_sleep_ &&
         (wake_ups_ >= kWakeUpsPerWalk || !unseen_);
}

void RunAccount::AddSleepingStack(const Stack& stack, Nanos count,
                                  TimePoint now) {
  // More than this is from lost records, or a thread that has run again.
  constexpr Nanos kDearestWakeUp = std::chrono::microseconds(100);
  const Nanos before = unseen_.value_or(count - seen_);
  unseen_ = count - seen_;
  // Coming back from a pre-emption has such a cost too, which is not the
  // sleep's.
  const int64_t turns =
      std::max<int64_t>({std::exchange(turns_, 0), wake_ups_, 1});
  const Nanos each =
      std::clamp((*unseen_ - before) / turns, Nanos(), kDearestWakeUp);
  const Nanos cost = std::exchange(wake_ups_, 0) * each;
  sleeper_ = stack;
  if (!stack || cost == Nanos()) return;
  entries_.push_back({stack, now, SystemTime(cost)});
  sleepers_share_ = std::min(sleepers_share_ + cost, kNearTicks * period_);
}

Nanos RunAccount::StartInterval(TimePoint time) {
  new_interval_at_ = time;
  const Nanos used = seen_ - std::exchange(seen_before_interval_, seen_);
  const int64_t wake_ups = std::exchange(wake_ups_in_interval_, 0);
  return wake_ups > 0 ? used / wake_ups : Nanos();
}

void RunAccount::Restart(TimePoint time) {
  UnchargedAt(time);
  uncharged_ = throttled_ = {};
  unseen_.reset();
}

void RunAccount::AddTick(const Tick& tick) {
  // If the start of this turn on a CPU is unknown, all that is certain is the
  // period.
  Nanos weight = on_cpu_since_ ? UnchargedAt(tick.time) : period_;
  if (on_cpu_since_) uncharged_ = {};
  on_cpu_since_ = std::max(tick.time, on_cpu_since_.value_or(tick.time));
  if (std::exchange(is_throttled_, false) && weight > period_)
    throttled_ += std::exchange(weight, period_) - period_;
  const bool is_late = new_interval_at_ && tick.time > *new_interval_at_;
  if (is_late) new_interval_at_.reset();
  if (!ticks_in_kernel_) {
    // The tick keeps one of the periods that have passed. The others had no
    // tick.
    const int64_t periods =
        std::max<int64_t>((weight + period_ / 2) / period_, 1);
    const Nanos gap =
        is_late && periods <= 2 ? Nanos() : weight - weight / periods;
    weight -= gap;
    AddGap(tick, tick.time - weight, gap);
  }
  has_slept_since_tick_ = false;
  entries_.push_back({tick.stack,
                      tick.time,
                      {weight, tick.is_in_kernel ? ThreadState::kSystem
                                                 : ThreadState::kUser}});
  is_young_ &= ++ticks_ < kYoungTicks;
}

void RunAccount::AddGap(const Tick& tick, TimePoint end, Nanos gap) {
  constexpr size_t kMaxWaiting = 64;  // This only bounds memory.
  caller_.Update(tick.stack, tick.follows_call);
  if (sleeper_ && has_slept_since_tick_ && gap > Nanos() && gap < 2 * period_ &&
      sleepers_share_ > Nanos()) {
    sleepers_share_ -= gap;
    return entries_.push_back({sleeper_, end, SystemTime(gap)});
  }
  const Stack near = caller_.ticks_left > 0    ? caller_.stack
                     : gap_end_.ticks_left > 0 ? gap_end_.stack
                                               : tick.stack;
  gap_end_.Update(tick.stack, gap > Nanos());
  if (gap == Nanos()) return;
  if (gap < kLongGapPeriods * period_)
    return entries_.push_back({near, end, SystemTime(gap)});
  // The tick may have fallen just after the long calls, at a short one. So a
  // new place counts only once it has been caught twice running.
  if (tick.follows_call) {
    if (tick.pc == last_caught_.pc || tick.pc == long_caller_.pc)
      long_caller_ = tick;
    last_caught_ = tick;
  }
  waiting_.push_back({near, end, SystemTime(gap)});
  if (knows_long_caller() || waiting_.size() == kMaxWaiting) ChargeWaiting();
}

void RunAccount::ChargeWaiting() {
  const Stack& caller =
      knows_long_caller() ? long_caller_.stack : last_caught_.stack;
  for (const Entry& gap : std::exchange(waiting_, {}))
    entries_.push_back({caller ? caller : gap.stack, gap.end, gap.charge});
}

void RunAccount::Flush(TimePoint time) {
  // A tick is due within one period and rounds to it, so two mean that one was
  // missed.
  if (!ticks_in_kernel_ && !is_throttled_ && UnchargedAt(time) >= 2 * period_)
    waiting_.push_back({caller_.stack ? caller_.stack : gap_end_.stack, time,
                        SystemTime(std::exchange(uncharged_, {}))});
  ChargeWaiting();
  is_young_ = false;
}

void RunAccount::End(TimePoint time) {
  for (Entry& entry : entries_) entry.charge.is_estimated |= is_young_;
  Flush(time);
}

}  // namespace tickwalk::internal
