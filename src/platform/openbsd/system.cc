#include "platform/posix/system.h"

#include <pthread.h>
#include <pthread_np.h>
#include <sys/param.h>
#include <sys/proc.h>
#include <unistd.h>

#include "platform/elf/loader.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/sysctl.h"
#include "platform/posix/thread_table.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk {

ThreadId CurrentThreadId() noexcept {
  return static_cast<ThreadId>(getthrid());
}

namespace internal {
namespace {

// The process itself comes first, with a thread id of -1.
std::vector<kinfo_proc> QueryThreads() {
  int name[] = {
      CTL_KERN, KERN_PROC,          KERN_PROC_PID | KERN_PROC_SHOW_THREADS,
      getpid(), sizeof(kinfo_proc), 0};
  std::vector<kinfo_proc> threads = QuerySystem<kinfo_proc>(name, &name[5]);
  std::erase_if(threads,
                [](const kinfo_proc& thread) { return thread.p_tid < 0; });
  return threads;
}

}  // namespace

std::optional<AddressRange> CurrentStackBounds() noexcept {
  stack_t stack;  // Its ss_sp is the top.
  if (pthread_stackseg_np(pthread_self(), &stack) != 0) return std::nullopt;
  return AddressRange{ToAddress(stack.ss_sp) - stack.ss_size,
                      ToAddress(stack.ss_sp)};
}

bool SendTickSignal(ThreadId thread, int signal) noexcept {
  return thrkill(static_cast<pid_t>(thread), signal, nullptr) == 0 ||
         errno != ESRCH;
}

// The kernel does not say who sent a signal.
SignalOrigin ClassifySignal(const siginfo_t& /*info*/,
                            Interruption* /*tick*/) noexcept {
  return SignalOrigin::kEither;
}

void SetUpHelperThread(const char* name) noexcept {
  pthread_set_name_np(pthread_self(), name);
}

std::vector<ThreadEntry> ReadThreadTable() {
  std::vector<ThreadEntry> table;
  for (const kinfo_proc& thread : QueryThreads()) {
    table.push_back({static_cast<ThreadId>(thread.p_tid), thread.p_comm,
                     thread.p_stat == SRUN || thread.p_stat == SONPROC});
  }
  return table;
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  // The encoding that pthread_getcpuclockid uses.
  constexpr int kThreadShift = 12;
  return ReadClock(
      static_cast<clockid_t>(CLOCK_THREAD_CPUTIME_ID | thread << kThreadShift));
}

ProcessStart QueryProcessStart() noexcept { return {}; }

// The system keeps no path for a running program.
std::string ExecutableLink() { return {}; }

}  // namespace internal
}  // namespace tickwalk
