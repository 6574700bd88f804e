#include "record/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "analysis/named_stacks.h"

namespace tickwalk::internal {
namespace {

std::vector<char*> PointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::transform(
      strings.begin(), strings.end(), pointers.begin(),
      [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

}  // namespace

Status ChildProcess::Start(const std::string& path,
                           const std::vector<std::string>& arguments,
                           const std::map<std::string, std::string>& variables,
                           const char* hidden_prefix,
                           const std::function<Status()>& prepare) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('='))) &&
        (hidden_prefix == nullptr || !text.starts_with(hidden_prefix)))
      environment.push_back(text);
  }
  for (const auto& [name, value] : variables)
    environment.push_back(fmt::format("{}={}", name, value));

  // Job control and the command's own faults keep their usual effect.
  sigfillset(&taken_);
  for (const int kept :
       {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    sigdelset(&taken_, kept);
  std::vector<char*> argument_list = PointersTo(arguments);
  std::vector<char*> variable_list = PointersTo(environment);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &taken_, &before);
  // Ignoring SIGCHLD would discard the exit status.
  const sighandler_t on_child = std::signal(SIGCHLD, SIG_DFL);

  // posix_spawn cannot hand on an ignored SIGCHLD, and changes two other
  // actions.
  int ends[2] = {-1, -1};
  id_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork()
                                                                      : -1;
  int error = id_ < 0 ? errno : 0;
  if (id_ == 0) {
    close(ends[0]);
    if (char go = 0; read(ends[1], &go, 1) != 1) _exit(1);
    std::signal(SIGCHLD, on_child);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    execve(path.c_str(), argument_list.data(), variable_list.data());
    error = errno;
    _exit(write(ends[1], &error, sizeof error) > 0 ? 126 : 1);
  }
  Descriptor channel(ends[0]);
  close(ends[1]);
  // Second, in case the user may have only one more process.
  if (id_ > 0) witness_.Start();
  if (Status status = id_ > 0 ? prepare() : Status(); !status.ok()) {
    witness_.End();  // It may hold a copy of the channel.
    channel = {};
    waitpid(id_, nullptr, 0);
    return status;
  }
  send(channel.number(), "", 1, MSG_NOSIGNAL);
  if (read(channel.number(), &error, sizeof error) > 0)
    waitpid(id_, nullptr, 0);
  if (error == 0) return {};
  return {
      StatusCode::kUnsupported,
      fmt::format("cannot run '{}': {}. If it is a script, check its #! line",
                  Printable(path), std::generic_category().message(error))};
}

bool ChildProcess::HasEnded(siginfo_t* end) const {
  *end = {};
  waitid(P_PID, static_cast<id_t>(id_), end, WEXITED | WNOHANG | WNOWAIT);
  // A stop for ptrace is reported as well.
  return end->si_pid != 0 && end->si_code != CLD_TRAPPED;
}

bool ChildProcess::HasHadAlready(const siginfo_t& signal) {
  const bool was_for_group = witness_.HasSeen(signal.si_signo);
  return (was_for_group && getpgid(id_) == getpgrp()) ||
         (signal.si_code <= 0 &&
          (signal.si_pid == id_ || signal.si_pid == getpid()));
}

bool ChildProcess::WaitUntil(TimePoint deadline) {
  siginfo_t signal = {};
  const int number = AwaitSignal(deadline, &signal);
  if (number == SIGCHLD) {
    has_ended_ = HasEnded(&signal);
  } else if (has_ended_) {
    if (!NoteSwitch(number)) NoteStop(number);
  } else if (number > 0 && !HasHadAlready(signal) && !NoteSwitch(number)) {
    kill(id_, number);
  }
  return has_ended_;
}

int ChildProcess::PassOnEnd() {
  witness_.End();
  siginfo_t end;
  HasEnded(&end);
  waitpid(id_, nullptr, WNOHANG);
  if (end.si_code == CLD_EXITED) return end.si_status;
  const rlimit no_core = {};  // Our core file would overwrite the program's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(end.si_status, SIG_DFL);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, end.si_status);
  pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
  std::raise(end.si_status);
  return 128 + end.si_status;  // A container's first process is not killed by
                               // its own signal.
}

}  // namespace tickwalk::internal
