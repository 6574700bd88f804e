#include "record/running_process.h"

#include <fmt/format.h>
#include <pthread.h>

#include "base/guarded_call.h"
#include "process/proc_files.h"

namespace tickwalk::internal {

Status RunningProcess::Find(pid_t id) {
  // A thread's id stands for its process.
  id_ = std::atoi(ReadStatusField(static_cast<uint64_t>(id), "Tgid").c_str());
  const auto process = static_cast<uint64_t>(id_);
  if (!Look()) return Refusal(fmt::format("no process has the id {}", id));
  if (std::ranges::all_of(ListThreadsOf(process), [](uint64_t thread) {
        return ReadCodeMappings(thread).empty();
      })) {
    return Refusal(fmt::format(
        "this user may not look into process {}: it is another user's or the "
        "kernel's, has changed its user, or is set-id. Run tickwalk as root",
        id));
  }
  sigemptyset(&taken_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGUSR1, SIGUSR2})
    sigaddset(&taken_, signal);
  pthread_sigmask(SIG_BLOCK, &taken_, nullptr);
  std::signal(SIGCHLD,
              SIG_DFL);  // It tells of a thread that ptrace has stopped.
  return {};
}

bool RunningProcess::WaitUntil(TimePoint deadline) {
  const int signal = AwaitSignal(deadline, nullptr);
  if (!NoteSwitch(signal)) NoteStop(signal);
  if (const TimePoint now = Clock::now(); now >= next_look_ && !has_ended_) {
    next_look_ = now + std::chrono::milliseconds(10);
    has_ended_ = !Look();
  }
  return has_ended_ || is_told_to_stop();
}

}  // namespace tickwalk::internal
