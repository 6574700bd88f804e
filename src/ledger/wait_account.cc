#include "ledger/wait_account.h"

#include <algorithm>
#include <utility>

namespace tickwalk::internal {
namespace {

// A wait is long once this many polls have found it unchanged. It then gets the
// time that the clocks give, which may hold other waits that no poll saw, but
// at most one interval of them at each end. So it is at most a quarter too
// long, and nearly always exact. Short waits' errors are worked off over as
// many waits.
constexpr int kLongWaitPolls = 8;
// A thread that has been woken looks the same until it gets a CPU. The end of a
// wait is held back, since it may yet turn out to be runnable time. The
// scheduler acts at the first kernel tick after the running thread's slice, and
// each of those two is 4 ms at most on a usual kernel.
constexpr Nanos kHeldBack = std::chrono::milliseconds(8);

}  // namespace

WaitAccount::WaitAccount(ThreadId id, Nanos period, std::optional<Nanos> age,
                         std::unique_ptr<ThreadView> view, const Census& census)
    : id_(id),
      period_(period),
      view_(std::move(view)),
      census_(census),
      cpu_time_(view_->CpuTime().value_or(Nanos())) {
  if (!age) return;
  runnable_time_ = Nanos();
  // The first poll then accounts for the time before the thread was found.
  polled_at_ -= std::max(*age - cpu_time_, Nanos());
}

WaitAccount::~WaitAccount() {
  if (seen_ == Seen::kWaiting) {
    const TimePoint now = view_->Now();
    const Nanos elapsed = now - polled_at_;
    const std::optional<Nanos> cpu_time = view_->CpuTime();
    const Nanos last_part =
        cpu_time ? std::max(elapsed - (*cpu_time - cpu_time_), Nanos())
                 : elapsed - TimeSinceEnd(now, elapsed);
    Write(ThreadState::kWaiting, unwritten_ + last_part, -last_part);
  }
  Write(ThreadState::kRunnable, wake_up_delays_);
  view_->Write(polled_at_,
               {view_->TakeOwedTime(), ThreadState::kRunnable,
                /*is_estimated=*/true},
               {});
}

void WaitAccount::Poll(Nanos batch) {
  if (seen_ == Seen::kEnded) return;
  const std::optional<Nanos> cpu_time = view_->CpuTime();
  const TimePoint now = view_->Now();
  const Nanos elapsed = now - std::exchange(polled_at_, now);
  // A clock that runs backwards is a new thread's, with the same id.
  if (!cpu_time || *cpu_time < cpu_time_) {
    const Nanos gone = TimeSinceEnd(now, elapsed);
    if (std::exchange(seen_, Seen::kEnded) == Seen::kWaiting)
      Write(ThreadState::kWaiting, unwritten_ + elapsed - gone, gone);
    return;
  }
  if (*cpu_time == cpu_time_ && seen_ != Seen::kNothing) {
    AddUnchanged(elapsed);
  } else {
    AddChange(elapsed, *cpu_time);
  }
  if (seen_ == Seen::kWaiting) LookForHolder();
  if (seen_ == Seen::kWaiting && unwritten_ >= kHeldBack + batch)
    Write(ThreadState::kWaiting,
          std::exchange(unwritten_, kHeldBack) - kHeldBack, kHeldBack);
}

void WaitAccount::ChargeWait() noexcept {
  if (seen_ != Seen::kWaiting) return;
  if (const TimePoint now = view_->Now(); view_->CpuTime() == cpu_time_)
    AddUnchanged(now - std::exchange(polled_at_, now));
  Write(ThreadState::kWaiting, std::exchange(unwritten_, {}));
}

// It ended at some moment since it was last seen, so take the middle.
Nanos WaitAccount::TimeSinceEnd(TimePoint now, Nanos since_poll) const {
  return std::min<Nanos>(since_poll, now - census_.alive_at) / 2;
}

void WaitAccount::AddUnchanged(Nanos elapsed) {
  if (seen_ == Seen::kRunning) {
    shortfall_ += elapsed;
    off_cpu_since_read_ += elapsed;
    return;
  }
  unwritten_ += elapsed;
  confirmed_ += elapsed;
  if (confirmations_ < kLongWaitPolls && ++confirmations_ == kLongWaitPolls) {
    unwritten_ += start_error_;
    shortfall_ -= start_error_;
  }
}

void WaitAccount::AddChange(Nanos elapsed, Nanos cpu_time) {
  const bool has_new_wait = LookForWait(cpu_time);
  const Seen before =
      std::exchange(seen_, has_new_wait ? Seen::kWaiting : Seen::kRunning);
  if (before != Seen::kNothing || !has_new_wait) ran_at_ = polled_at_;
  const Nanos off_cpu =
      elapsed - (cpu_time - std::exchange(cpu_time_, cpu_time));
  const Nanos runnable =
      ReadRunnableTime(off_cpu, before == Seen::kRunning && !has_new_wait);
  shortfall_ += off_cpu - runnable;

  // If it has hardly run since a wait, it was slow to get a CPU after that.
  // Otherwise it was preempted.
  const bool is_wake_up_delay =
      cpu_time_at_wait_ && cpu_time - *cpu_time_at_wait_ < period_;
  const bool was_long =
      before == Seen::kWaiting && confirmations_ == kLongWaitPolls;
  if (before == Seen::kWaiting) {
    const Nanos exact = (has_new_wait ? off_cpu / 2 : off_cpu) - runnable;
    const Nanos last_part = std::max(
        was_long ? exact : elapsed / 2 - std::min(runnable, confirmed_),
        -unwritten_);
    shortfall_ -= last_part;
    released_at_ = polled_at_;
    Write(ThreadState::kWaiting, std::exchange(unwritten_, {}) + last_part,
          std::max(elapsed - last_part, Nanos()));
  }
  if (is_wake_up_delay) {
    wake_up_delays_ += runnable;
  } else {
    view_->OweRunnableTime(runnable);
  }
  // Those delays are written a period at a time, like ticks.
  if (wake_up_delays_ >= period_)
    Write(ThreadState::kRunnable, std::exchange(wake_up_delays_, {}),
          elapsed / 2);
  if (!has_new_wait) return;

  // Polls are not quite independent of the thread, since both need a CPU. So
  // short waits lean towards the true total, though only by earlier errors:
  // a wait's own error would cancel the luck of having been seen.
  const Nanos exact = std::max(
      before == Seen::kWaiting ? off_cpu / 2 : off_cpu - runnable, Nanos());
  const Nanos earlier_errors = std::clamp(
      shortfall_ - exact, -kLongWaitPolls * elapsed, kLongWaitPolls * elapsed);
  unwritten_ = before == Seen::kNothing || was_long
                   ? exact
                   : elapsed / 2 + std::clamp(earlier_errors / kLongWaitPolls,
                                              -elapsed / 2, elapsed);
  start_error_ = exact - unwritten_;
  shortfall_ = earlier_errors + start_error_;
  view_->KeepWalk();
  holders_.Clear();
  cpu_time_at_wait_ = cpu_time;
  confirmed_ = {};
  confirmations_ = 0;
}

// The stack is right if the thread's clock is the same before and after, since
// it cannot have run in between.
bool WaitAccount::LookForWait(Nanos cpu_time) {
  // A clock that advances shows a running thread, without the cost of asking.
  return view_->CpuTime() == cpu_time && view_->WalkIfWaiting() &&
         view_->CpuTime() == cpu_time;
}

// Returns how much the kernel's count has grown.
Nanos WaitAccount::ReadRunnableTime(Nanos off_cpu, bool has_only_run) {
  off_cpu_since_read_ += off_cpu;
  // The count only grows, so time that rounds to no period can wait for a later
  // read.
  if (has_only_run && off_cpu_since_read_ < period_ / 2) return {};
  const std::optional<Nanos> count = view_->RunnableTime();
  const Nanos unexplained =
      std::max(std::exchange(off_cpu_since_read_, {}), Nanos());
  if (!count) return has_only_run ? unexplained : Nanos();
  return std::max(
      *count - std::exchange(runnable_time_, count).value_or(*count), Nanos());
}

// A thread can end with a lock held, and a later thread get its id. That one
// is believed only once the lock has been seen to change hands.
void WaitAccount::LookForHolder() {
  HolderSighting seen = view_->LookForHolder();
  if (std::exchange(lock_, seen.lock) != seen.lock) released_at_ = {};
  if (seen.lock != 0 && seen.holder.is_thread() &&
      census_.WasReusedAfter(seen.holder.id, released_at_))
    seen.holder = {};
  holders_.Add(polled_at_, seen.holder, seen.is_lasting);
}

void WaitAccount::Write(ThreadState state, Nanos weight, Nanos before_poll) {
  const TimePoint end = polled_at_ - before_poll;
  if (state != ThreadState::kWaiting || weight <= Nanos())
    return view_->Write(end, {weight, state}, {});
  holders_.Split(end, weight, [&](TimePoint until, Nanos part, Holder holder) {
    view_->Write(until, {part, state}, holder);
  });
}

}  // namespace tickwalk::internal
