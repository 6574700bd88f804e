#include "outside/thread_stop.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <thread>
#include <utility>

#include "platform/linux/register_layout.h"
#include "platform/linux/seccomp.h"
#include "platform/thread_list.h"
#include "process/proc_files.h"

namespace tickwalk::internal {

int ProbePtrace(ThreadId thread) {
  // A seized thread runs on, and is let go when the thread that seized it ends.
  // Another way to let it go would have to stop it first.
  if (!MayCall(RiskyCall::kPtrace)) return EPERM;
  int error = 0;
  ThreadId tracer = 0;
  std::thread([&] {
    tracer = CurrentThreadId();
    if (ptrace(PTRACE_SEIZE, static_cast<pid_t>(thread), nullptr, nullptr) != 0)
      error = errno;
  }).join();
  while (ThreadExists(tracer)) std::this_thread::yield();
  return error;
}

int ThreadStop::Request(ThreadId thread, uint64_t process) {
  thread_ = static_cast<int>(thread);
  process_ = static_cast<int>(process);
  if (ptrace(PTRACE_SEIZE, thread_, nullptr, nullptr) != 0) return errno;
  ptrace(PTRACE_INTERRUPT, thread_, nullptr, nullptr);
  return 0;
}

ThreadStop::Progress ThreadStop::Check() {
  // WNOWAIT leaves a signal with the thread, so it is not lost if the command
  // dies before it has handed that on.
  siginfo_t event = {};
  if (waitid(P_PID, static_cast<id_t>(thread_), &event,
             WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) {
    // A thread that calls exec takes its process's id.
    if (std::exchange(thread_, process_) == process_ ||
        ReadStatusField(static_cast<uint64_t>(process_), "TracerPid") !=
            std::to_string(getpid()))
      return Progress::kGone;
    return Check();
  }
  if (event.si_pid == 0) return Progress::kPending;
  if (event.si_code == CLD_TRAPPED) {
    // Any other kind of stop has its number above the signal's.
    signal_ = event.si_status >> 8 == 0 ? event.si_status : 0;
    RestartFailedCall();
    return Progress::kStopped;
  }
  // Its parent hears of its end only after this. If the parent is the command,
  // the status is needed later.
  const std::optional<TaskStatus> status =
      ReadProcessStatus(static_cast<uint64_t>(process_));
  if (thread_ != process_ || !status ||
      status->parent != static_cast<uint64_t>(getpid()))
    waitid(P_PID, static_cast<id_t>(thread_), &event,
           WEXITED | WNOHANG | __WALL);
  return Progress::kGone;
}

std::optional<ThreadStop::Words> ThreadStop::ReadWords() const {
  Words words = {};
  iovec place = {words.data(), sizeof words};
  if (ptrace(PTRACE_GETREGSET, thread_, ToPointer(NT_PRSTATUS), &place) != 0 ||
      place.iov_len != kRegisterLayout.ptrace_words * kWordSize)
    return std::nullopt;
  return words;
}

// Most calls start again by themselves after a stop. A few, such as epoll_wait,
// fail with EINTR. The kernel's own code for "start again, unless a handler
// runs" makes those do as the others do.
void ThreadStop::RestartFailedCall() const {
  constexpr intptr_t kRestartUnlessHandled = -514;
  std::optional<Words> words = ReadWords();
  if (!words || !kRegisterLayout.call_words) return;
  const auto [number, result] = *kRegisterLayout.call_words;
  const auto call = static_cast<intptr_t>((*words)[number]);
  // close has done its work even if it fails.
  if (call < 0 || call == SYS_close ||
      static_cast<intptr_t>((*words)[result]) != -EINTR)
    return;
  (*words)[result] = static_cast<uintptr_t>(kRestartUnlessHandled);
  iovec place = {words->data(), kRegisterLayout.ptrace_words * kWordSize};
  ptrace(PTRACE_SETREGSET, thread_, ToPointer(NT_PRSTATUS), &place);
}

std::optional<RegisterFile> ThreadStop::ReadRegisters() const {
  const std::optional<Words> words = ReadWords();
  if (!words) return std::nullopt;
  RegisterFile registers;
  for (const RegisterLayout::Register& known : kRegisterLayout.registers) {
    if (known.number == RegisterLayout::kPc)
      registers.pc = (*words)[known.ptrace_word];
    registers.Set(known.number, (*words)[known.ptrace_word]);
  }
  return registers;
}

bool ThreadStop::Release() const {
  return ptrace(PTRACE_DETACH, thread_, nullptr,
                ToPointer(static_cast<uintptr_t>(signal_))) == 0;
}

}  // namespace tickwalk::internal
