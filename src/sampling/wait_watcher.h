#ifndef TICKWALK_SAMPLING_WAIT_WATCHER_H_
#define TICKWALK_SAMPLING_WAIT_WATCHER_H_

#include <list>
#include <optional>
#include <random>
#include <unordered_map>

#include "ledger/wait_account.h"

namespace tickwalk::internal {

// Decides when each WaitAccount is polled. Threads that have run lately are
// polled in every round. The others take turns, so that their cost does not
// grow with their number. One thread uses it at a time. Not signal-safe.
class WaitWatcher {
 public:
  // `age` is set if the thread began after sampling did.
  void Watch(ThreadId id, Nanos period, std::optional<Nanos> age,
             std::unique_ptr<ThreadView> view);
  // Says that every watched thread still existed then.
  void NoteAllAlive(TimePoint time) { census_.alive_at = time; }
  void Forget(ThreadId id) noexcept;
  void ForgetAll() noexcept;

  // Polls those whose turn it is, and returns how long to pause.
  Nanos PollRound(Nanos period);
  void PollAll();
  void ChargeWaits() noexcept;

 private:
  using List = std::list<WaitAccount>;
  struct Place {
    List* list;
    List::iterator thread;
  };

  void PollFirst(List& list, size_t count);

  Census census_;  // The threads point to it.
  List lively_;
  List dormant_;  // Next to be polled first.
  std::unordered_map<ThreadId, Place> places_;
  size_t new_count_ = 0;  // Threads that have yet to get an extra turn.
  TimePoint last_round_ = Clock::now();
  Nanos cpu_time_{};    // Of the polling thread.
  Nanos round_cost_{};  // A running average.
  std::minstd_rand random_{SeedFromClock()};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_WAIT_WATCHER_H_
