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
  if (on_cpu_since_ && time > *on_cpu_since_)
    uncharged_ += time - *std::exchange(on_cpu_since_, time);
  return uncharged_;
}

void RunAccount::Switch(TimePoint time, bool is_on_cpu) {
  // Two starts in a row mean that the stop between them was lost.
  if (!is_on_cpu) UnchargedAt(time);
  on_cpu_since_ = is_on_cpu ? std::optional(time) : std::nullopt;
}

void RunAccount::Restart(TimePoint time) {
  UnchargedAt(time);
  uncharged_ = throttled_ = {};
}

void RunAccount::AddTick(const Tick& tick) {
  // If the start of this turn on a CPU is unknown, all that is certain is the
  // period.
  Nanos weight = on_cpu_since_ ? UnchargedAt(tick.time) : period_;
  if (on_cpu_since_) uncharged_ = {};
  on_cpu_since_ = std::max(tick.time, on_cpu_since_.value_or(tick.time));
  if (std::exchange(is_throttled_, false) && weight > period_)
    throttled_ += std::exchange(weight, period_) - period_;
  if (!ticks_in_kernel_) {
    // The tick keeps one of the periods that have passed. The others had no
    // tick.
    const Nanos gap =
        weight -
        weight / std::max<int64_t>((weight + period_ / 2) / period_, 1);
    weight -= gap;
    AddGap(tick, tick.time - weight, gap);
  }
  entries_.push_back({tick.stack,
                      tick.time,
                      {weight, tick.is_in_kernel ? ThreadState::kSystem
                                                 : ThreadState::kUser}});
}

void RunAccount::AddGap(const Tick& tick, TimePoint end, Nanos gap) {
  constexpr size_t kMaxWaiting = 64;  // This only bounds memory.
  caller_.Update(tick.stack, tick.follows_call);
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
}

}  // namespace tickwalk::internal
