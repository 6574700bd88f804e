#include "platform/posix/system.h"

#include <pthread.h>
#include <pthread_np.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/thr.h>
#include <sys/time.h>
#include <sys/user.h>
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
  return static_cast<ThreadId>(pthread_getthreadid_np());
}

namespace internal {

std::optional<AddressRange> CurrentStackBounds() noexcept {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return std::nullopt;
  const bool is_known = pthread_attr_get_np(pthread_self(), &attributes) == 0;
  const std::optional<AddressRange> bounds = TakeStackBounds(&attributes);
  return is_known ? bounds : std::nullopt;
}

bool SendTickSignal(ThreadId thread, int signal) noexcept {
  return thr_kill(static_cast<long>(thread), signal) == 0 || errno != ESRCH;
}

SignalOrigin ClassifySignal(const siginfo_t& info,
                            Interruption* /*tick*/) noexcept {
  return info.si_code == SI_LWP && info.si_pid == getpid()
             ? SignalOrigin::kEither
             : SignalOrigin::kHost;
}

void SetUpHelperThread(const char* name) noexcept {
  pthread_set_name_np(pthread_self(), name);
}

std::vector<ThreadEntry> ReadThreadTable() {
  int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID | KERN_PROC_INC_THREAD,
                getpid()};
  std::vector<ThreadEntry> table;
  for (const kinfo_proc& thread : QuerySystem<kinfo_proc>(name)) {
    table.push_back({static_cast<ThreadId>(thread.ki_tid), thread.ki_tdname,
                     thread.ki_stat == SRUN});
  }
  return table;
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  clockid_t clock = 0;
  if (clock_getcpuclockid2(static_cast<id_t>(thread), CPUCLOCK_WHICH_TID,
                           &clock) != 0)
    return std::nullopt;
  return ReadClock(clock);
}

ProcessStart QueryProcessStart() noexcept { return {}; }

std::string ExecutableLink() {
  int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, -1};
  const std::vector<char> path = QuerySystem<char>(name);
  return path.empty() ? "" : path.data();
}

}  // namespace internal
}  // namespace tickwalk
