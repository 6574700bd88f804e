#ifndef TICKWALK_OUTSIDE_OUTSIDE_REPORTER_H_
#define TICKWALK_OUTSIDE_OUTSIDE_REPORTER_H_

#include <functional>

#include "platform/thread_wait.h"
#include "process/other_processes.h"
#include "sampling/wait_watcher.h"

namespace tickwalk::internal {

// What the ways of sampling from outside share. It turns what they see into
// events, and watches the waits of the threads that they follow.
class OutsideReporter {
 public:
  OutsideReporter(const SamplingOptions& options, OtherProcesses& processes,
                  EventSink& sink)
      : options_(options), processes_(processes), sink_(sink) {}

  // With `is_new`, it began after sampling did.
  void AddThread(const ThreadStarted& start, bool is_new);
  // `uncharged` is how long it has run since its last sample, if that is known.
  void EndThread(ThreadId id, TimePoint time = {},
                 std::optional<Nanos> uncharged = {});
  void Exec(uint64_t process, std::string_view name);
  // Reads a process's code and command line from /proc, through any thread.
  void ReadProcess(uint64_t process, ThreadId through);
  void Emit(const Event& event) { sink_.Add(event); }
  void Warn(std::string warning) { Emit(TroubleMet{std::move(warning)}); }

  OtherProcesses& processes() { return processes_; }
  // Each is null unless it is followed.
  Thread* FindThread(ThreadId id) {
    return processes_.table().FindFollowedThread(id);
  }
  Process* FindProcess(uint64_t id) {
    return processes_.table().FindFollowedProcess(id);
  }
  // Whether the thread is followed, and no other source samples it.
  bool Samples(ThreadId id);

  // The stack is right only if the thread does not run meanwhile.
  WalkedStack WalkWaiting(ThreadId id, const ThreadWait& wait);

  void Write(ThreadId id, const WalkedStack& stack, TimePoint end,
             Charge charge, const Awaited* awaited = nullptr,
             Holder holder = {});
  void WriteLoss(uint64_t samples);
  // As in ThreadView.
  void OweRunnableTime(ThreadId id, Nanos time) noexcept;
  Nanos TakeOwedTime(ThreadId id) noexcept;

  void set_sampling(bool is_on) { is_sampling_ = is_on; }
  bool is_sampling() const { return is_sampling_; }
  WaitWatcher& watcher() { return watcher_; }
  bool has_written() const { return has_written_; }

  // If set, it names the processes to leave to another source.
  std::function<bool(uint64_t process)> is_sampled_otherwise;

 private:
  const SamplingOptions options_;
  OtherProcesses& processes_;
  EventSink& sink_;
  bool is_sampling_ = false;
  bool has_written_ = false;
  WaitWatcher watcher_;  // Last, since it writes as it is destroyed.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_REPORTER_H_
