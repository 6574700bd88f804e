#include "record/group_witness.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "platform/linux/proc_file.h"

namespace tickwalk::internal {

void GroupWitness::Start() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  const Descriptor reading_end(ends[0]);
  Descriptor writing_end(ends[1]);
  const pid_t id = fork();
  if (id == 0) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    dup2(ends[0], STDIN_FILENO);
    close(ends[1]);
    // As another program it is spared by `pkill tickwalk`, which must reach the
    // recorded one. Any that only reads its input will do.
    execl("/bin/cat", "cat", nullptr);
    char byte = 0;
    _exit(static_cast<int>(read(STDIN_FILENO, &byte, 1)));
  }
  End();
  id_ = id;
  input_ = std::move(writing_end);
}

void GroupWitness::End() {
  if (id_ <= 0) return;
  kill(id_, SIGKILL);
  waitpid(std::exchange(id_, -1), nullptr, 0);
}

void GroupWitness::CollectPending() {
  const std::string status =
      ProcFile(fmt::format("/proc/{}/status", id_)).ReadText();
  const size_t count = seen_.size();
  for (int signal = 1; signal < NSIG; ++signal) {
    if (MaskHolds(StatusField(status, "ShdPnd"), signal))
      seen_.push_back(signal);
  }
  // A pending signal cannot be cleared, so start a new witness.
  if (seen_.size() != count) Start();
}

bool GroupWitness::HasSeen(int signal) {
  CollectPending();
  if (std::erase(seen_, signal) != 0) return true;
  // A service manager signals the processes one after another.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CollectPending();
  return std::erase(seen_, signal) != 0;
}

}  // namespace tickwalk::internal
