#ifndef TICKWALK_LEDGER_WAIT_ACCOUNT_H_
#define TICKWALK_LEDGER_WAIT_ACCOUNT_H_

#include <memory>
#include <optional>

#include "ledger/census.h"
#include "ledger/holder_log.h"
#include "ledger/thread_view.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// Charges the time that one thread spends off the CPU, without waking it. Its
// tick source charges the rest.
//
// A poll reads the thread's CPU clock. If that has not moved, nothing has
// changed. If it has, the kernel is asked where the thread is now, and the time
// since the last poll is shared between the old place and the new. Half each is
// right on average for short waits. A long wait gets the exact time instead,
// which the clocks give.
//
// A lock can change hands while the thread sleeps, so each poll of a waiting
// thread also looks at who holds it.
//
// One thread uses it at a time. Not signal-safe.
class WaitAccount {
 public:
  // `age` is set if the thread began after sampling did. `census` outlives this
  // object.
  WaitAccount(ThreadId id, Nanos period, std::optional<Nanos> age,
              std::unique_ptr<ThreadView> view, const Census& census);
  ~WaitAccount();  // Charges what is left.
  WaitAccount(const WaitAccount&) = delete;
  WaitAccount& operator=(const WaitAccount&) = delete;

  // A wait that goes on is written each time that it has grown by `batch`.
  void Poll(Nanos batch);
  // Writes a wait that is going on, up to now.
  void ChargeWait() noexcept;

  ThreadId id() const { return id_; }
  // How long ago it was last seen to run, as of the last poll.
  Nanos idle_time() const { return polled_at_ - ran_at_; }

 private:
  enum class Seen { kNothing, kRunning, kWaiting, kEnded };

  Nanos TimeSinceEnd(TimePoint now, Nanos since_poll) const;
  void AddUnchanged(Nanos elapsed);
  void AddChange(Nanos elapsed, Nanos cpu_time);
  bool LookForWait(Nanos cpu_time);
  Nanos ReadRunnableTime(Nanos off_cpu, bool has_only_run);
  void Write(ThreadState state, Nanos weight, Nanos before_poll = {});
  void LookForHolder();

  const ThreadId id_;
  const Nanos period_;
  const std::unique_ptr<ThreadView> view_;
  const Census& census_;
  TimePoint ran_at_;

  // As of the last poll.
  Seen seen_ = Seen::kNothing;
  TimePoint polled_at_ = view_->Now();
  Nanos cpu_time_;
  std::optional<Nanos> runnable_time_;  // The kernel's count, when last read.
  Nanos off_cpu_since_read_{};

  // The last wait.
  std::optional<Nanos> cpu_time_at_wait_;
  Nanos unwritten_{};
  Nanos confirmed_{};  // The time between polls that both saw it.
  int confirmations_ = 0;
  // How much too little was charged for the time before its first poll.
  Nanos start_error_{};
  Nanos wake_up_delays_{};  // Runnable time that is too short to write yet.
  HolderLog holders_;

  // The last lock that it waited for, and when that was last seen to be given
  // up.
  uintptr_t lock_ = 0;
  TimePoint released_at_;

  // The time that it has waited by the clocks, less all that has been charged.
  Nanos shortfall_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_WAIT_ACCOUNT_H_
