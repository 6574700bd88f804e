#include "platform/posix/system.h"

#include <lwp.h>
#include <pthread.h>
#include <sys/lwp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/elf/loader.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/stack_attributes.h"
#include "platform/posix/sysctl.h"
#include "platform/posix/thread_table.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk {

ThreadId CurrentThreadId() noexcept {
  return static_cast<ThreadId>(_lwp_self());
}

namespace internal {

std::optional<AddressRange> CurrentStackBounds() noexcept {
  pthread_attr_t attributes;
  return pthread_getattr_np(pthread_self(), &attributes) == 0
             ? TakeStackBounds(&attributes)
             : std::nullopt;
}

bool SendTickSignal(ThreadId thread, int signal) noexcept {
  return _lwp_kill(static_cast<lwpid_t>(thread), signal) == 0 || errno != ESRCH;
}

SignalOrigin ClassifySignal(const siginfo_t& info,
                            Interruption* /*tick*/) noexcept {
  return info.si_code == SI_LWP && info.si_pid == getpid()
             ? SignalOrigin::kEither
             : SignalOrigin::kHost;
}

void SetUpHelperThread(const char* name) noexcept {
  pthread_setname_np(pthread_self(), "%s", const_cast<char*>(name));
}

std::vector<ThreadEntry> ReadThreadTable() {
  int name[] = {CTL_KERN, KERN_LWP, getpid(), sizeof(kinfo_lwp), 0};
  std::vector<ThreadEntry> table;
  for (const kinfo_lwp& thread : QuerySystem<kinfo_lwp>(name, &name[4])) {
    table.push_back({static_cast<ThreadId>(thread.l_lid), thread.l_name,
                     thread.l_stat == LSRUN || thread.l_stat == LSONPROC});
  }
  return table;
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  clockid_t clock = 0;
  if (clock_getcpuclockid2(P_LWPID, static_cast<id_t>(thread), &clock) != 0)
    return std::nullopt;
  return ReadClock(clock);
}

ProcessStart QueryProcessStart() noexcept { return {}; }

std::string ExecutableLink() {
  int name[] = {CTL_KERN, KERN_PROC_ARGS, -1, KERN_PROC_PATHNAME};
  const std::vector<char> path = QuerySystem<char>(name);
  return path.empty() ? "" : path.data();
}

}  // namespace internal
}  // namespace tickwalk
