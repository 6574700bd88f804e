#ifndef TICKWALK_RECORD_SUBJECT_H_
#define TICKWALK_RECORD_SUBJECT_H_

#include <sys/types.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "process/proc_files.h"

namespace tickwalk::internal {

// The process that a recording is of. It also takes the command's signals.
class Subject {
 public:
  virtual ~Subject() = default;

  pid_t id() const { return id_; }
  // Returns whether there is no more to wait for. It may return early.
  virtual bool WaitUntil(TimePoint deadline) = 0;
  // Whether the command was interrupted, and the signal was not passed on.
  bool is_told_to_stop() const { return is_told_to_stop_; }
  // With that of the children that it has waited for. Once it is gone, that is
  // the last reading.
  Nanos CpuTime() {
    Look();
    return last_status_.cpu_time;
  }
  // Has the recording end soon, as the user asked.
  virtual void Stop() = 0;
  // Returns the command's exit status, or dies of a signal.
  virtual int PassOnEnd() = 0;

  // From then on SIGUSR1 and SIGUSR2 are for the command itself. Call it first.
  void TakeSwitchSignals() { takes_switches_ = true; }
  // Whether sampling was last asked to be on, if it was asked since the last
  // call.
  std::optional<bool> TakeSwitch() { return std::exchange(switch_, {}); }

 protected:
  // Reads its status. False if it is gone, or has ended.
  bool Look() {
    const std::optional<TaskStatus> status =
        ReadProcessStatus(static_cast<uint64_t>(id_));
    // A later process may have been given the same id.
    if (!status || (last_status_.state != 0 &&
                    status->started_at != last_status_.started_at))
      return false;
    last_status_ = *status;
    return !status->has_ended();
  }
  // Returns the number of a signal in `taken_`, or -1 at the deadline.
  int AwaitSignal(TimePoint deadline, siginfo_t* signal) const {
    const Nanos left = std::max<Nanos>(deadline - Clock::now(), Nanos());
    const timespec timeout = {
        static_cast<time_t>(left / std::chrono::seconds(1)),
        static_cast<long>(left.count() % 1'000'000'000)};
    return sigtimedwait(&taken_, signal, &timeout);
  }
  // Returns whether the signal was a switch.
  bool NoteSwitch(int signal) {
    if (!takes_switches_ || (signal != SIGUSR1 && signal != SIGUSR2))
      return false;
    switch_ = signal == SIGUSR1;
    return true;
  }
  void NoteStop(int signal) {
    is_told_to_stop_ |= signal == SIGINT || signal == SIGTERM ||
                        signal == SIGHUP || signal == SIGQUIT;
  }

  pid_t id_ = 0;
  sigset_t taken_ = {};

 private:
  TaskStatus last_status_;
  bool takes_switches_ = false;
  std::optional<bool> switch_;
  bool is_told_to_stop_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_SUBJECT_H_
