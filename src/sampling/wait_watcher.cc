#include "sampling/wait_watcher.h"

#include <algorithm>
#include <utility>

#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

// One dormant thread is polled for each stretch of this length.
constexpr Nanos kTurn = std::chrono::microseconds(500);
constexpr size_t kMaxTurnsInRound = 256;
// A thread that has run this recently is likely to run again.
constexpr Nanos kLivelyFor = std::chrono::seconds(2);

}  // namespace

void WaitWatcher::Watch(ThreadId id, Nanos period, std::optional<Nanos> age,
                        std::unique_ptr<ThreadView> view) {
  census_.NoteStart(id, Clock::now());
  List added;
  added.emplace_back(id, period, age, std::move(view), census_);
  places_.emplace(id, Place{&dormant_, added.begin()});
  dormant_.splice(dormant_.begin(), added);
  ++new_count_;
}

void WaitWatcher::Forget(ThreadId id) noexcept {
  const auto known = places_.find(id);
  if (known == places_.end()) return;
  known->second.list->erase(known->second.thread);
  places_.erase(known);
  census_.NoteEnd(id);
}

void WaitWatcher::ForgetAll() noexcept {
  places_.clear();
  lively_.clear();
  dormant_.clear();
}

void WaitWatcher::PollFirst(List& list, size_t count) {
  // The reader's cost must not grow with the number of threads either.
  const Nanos batch = std::chrono::milliseconds(4 + 2 * places_.size());
  for (; count > 0; --count) {
    const auto thread = list.begin();
    thread->Poll(batch);
    List& target = thread->idle_time() < kLivelyFor ? lively_ : dormant_;
    target.splice(target.end(), list, thread);
    if (&target != &list) places_.at(thread->id()).list = &target;
  }
}

Nanos WaitWatcher::PollRound(Nanos period) {
  const TimePoint now = Clock::now();
  const auto turns =
      static_cast<size_t>((now - std::exchange(last_round_, now)) / kTurn + 1);
  // New threads come first, and get more turns, since many end soon.
  const size_t more_turns = std::min(new_count_, 3 * turns);
  new_count_ -= more_turns;
  const size_t dormant_count = std::min(
      {turns + more_turns, dormant_.size(),
       std::max(kMaxTurnsInRound, static_cast<size_t>(period / kTurn))});
  PollFirst(lively_, lively_.size());
  PollFirst(dormant_, dormant_count);

  const Nanos cpu_time = ThreadCpuTime(CurrentThreadId()).value_or(cpu_time_);
  const Nanos last = std::exchange(cpu_time_, cpu_time);
  const Nanos cost =
      last != Nanos() ? std::max(cpu_time - last, Nanos()) : Nanos();
  round_cost_ += (cost - round_cost_) / 16;
  // Busy processes get fewer rounds, so that polling takes a tenth of a CPU at
  // most.
  Nanos pause = std::max(period, 10 * round_cost_);
  if (lively_.empty() && new_count_ == 0)
    pause = std::max(pause, static_cast<int64_t>(std::min(
                                dormant_.size() / 2, kMaxTurnsInRound / 2)) *
                                kTurn);
  // At fixed intervals, a thread that sleeps in a loop could fall into step.
  return Nanos(std::uniform_int_distribution<int64_t>(
      pause.count() / 2, pause.count() * 3 / 2)(random_));
}

void WaitWatcher::PollAll() {
  PollFirst(lively_, lively_.size());
  PollFirst(dormant_, dormant_.size());
}

void WaitWatcher::ChargeWaits() noexcept {
  for (List* list : {&lively_, &dormant_}) {
    for (WaitAccount& thread : *list) thread.ChargeWait();
  }
}

}  // namespace tickwalk::internal
