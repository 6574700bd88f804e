#include "record/running_process.h"

#include <fmt/format.h>
#include <pthread.h>

#include "base/guarded_call.h"
#include "process/proc_files.h"

namespace tickwalk::internal {

Status RunningProcess::FindOne(pid_t id) {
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
  return {};
}

std::vector<uint64_t> RunningProcess::other_ids() const {
  std::vector<uint64_t> ids(others_.size());
  std::ranges::transform(others_, ids.begin(), &RunningProcess::id);
  return ids;
}

Status RunningProcess::Find(const std::vector<int>& ids) {
  others_.resize(ids.size() - 1);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (Status status = (i == 0 ? *this : others_[i - 1]).FindOne(ids[i]);
        !status.ok())
      return status;
  }
  sigemptyset(&taken_);
  for (const int signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGUSR1, SIGUSR2})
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
    has_ended_ =
        !Look() && std::ranges::none_of(others_, [](RunningProcess& other) {
          return other.Look();
        });
  }
  return has_ended_ || is_told_to_stop();
}

}  // namespace tickwalk::internal
