#include "cli/record/child_process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "formats/named_stacks.h"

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

Status ChildProcess::Start(
    const std::string& path, const std::vector<std::string>& arguments,
    const std::map<std::string, std::string>& variables) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('='))))
      environment.push_back(text);
  }
  for (const auto& [name, value] : variables)
    environment.push_back(fmt::format("{}={}", name, value));

  // Job control and the command's own faults keep their usual effect.
  sigfillset(&taken_);
  for (const int kept :
       {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    sigdelset(&taken_, kept);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &taken_, &before);
  std::signal(SIGCHLD, SIG_DFL);  // Ignoring it would discard the exit status.

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawn(&id_, path.c_str(), nullptr, &attributes,
                  PointersTo(arguments).data(), PointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return {};
  return {
      StatusCode::kUnsupported,
      fmt::format("cannot run '{}': {}. If it is a script, check its #! line",
                  Printable(path), std::generic_category().message(error))};
}

bool ChildProcess::HasEnded(siginfo_t* end) const {
  *end = {};
  waitid(P_PID, static_cast<id_t>(id_), end, WEXITED | WNOHANG | WNOWAIT);
  return end->si_pid != 0;
}

bool ChildProcess::HasHadAlready(const siginfo_t& signal) const {
  // A terminal signals the whole group, but for a hang-up, which goes to the
  // session's leader alone.
  if (signal.si_code == SI_KERNEL)
    return signal.si_signo != SIGHUP || getsid(0) != getpid();
  return signal.si_pid == id_ || signal.si_pid == getpid();
}

bool ChildProcess::WaitUntil(TimePoint deadline) const {
  const Nanos left = std::max<Nanos>(deadline - Clock::now(), Nanos());
  const timespec timeout = {static_cast<time_t>(left / std::chrono::seconds(1)),
                            static_cast<long>(left.count() % 1'000'000'000)};
  siginfo_t signal = {};
  if (sigtimedwait(&taken_, &signal, &timeout) < 0) return false;
  if (signal.si_signo == SIGCHLD) return HasEnded(&signal);
  if (!HasHadAlready(signal)) kill(id_, signal.si_signo);
  return false;
}

int ChildProcess::PassOnEnd() const {
  siginfo_t end;
  HasEnded(&end);
  waitpid(id_, nullptr, WNOHANG);
  if (end.si_code == CLD_EXITED) return end.si_status;
  const rlimit no_core = {};  // It would overwrite the program's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(end.si_status, SIG_DFL);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, end.si_status);
  pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
  std::raise(end.si_status);
  return 128 +
         end.si_status;  // The first process of a container survives that.
}

}  // namespace tickwalk::internal
