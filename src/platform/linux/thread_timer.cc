// Raw system calls: older C libraries keep these in a library of their own, and
// hide the kernel's number for a timer.
#include "platform/thread_timer.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "platform/linux/seccomp.h"
#include "platform/linux/thread_clock.h"
#include "platform/linux/tick_mark.h"
#include "platform/posix/cpu_clock.h"

namespace tickwalk::internal {
namespace {

struct KernelSignalEvent {
  void* value;
  int signal;
  int notify;
  int thread;
  char padding[52];
};

struct KernelTime {
  explicit KernelTime(Nanos time)
      : seconds(static_cast<long>(time.count() / 1'000'000'000)),
        nanoseconds(static_cast<long>(time.count() % 1'000'000'000)) {}
  long seconds;
  long nanoseconds;
};

// qemu-user makes up its own ids, but its signals carry the kernel's, so no
// tick would find its timer. The kernel counts from 0, so the first id tells.
bool IsFromEmulator(int id) {
  constexpr int kQemuPrefix = 0x0caf;
  static constinit std::atomic<int> first_id{-1};
  int none = -1;
  first_id.compare_exchange_strong(none, id);
  return first_id.load() >> 16 == kQemuPrefix;
}

}  // namespace

size_t TimerBudget() noexcept {
  rlimit limit = {};
  getrlimit(RLIMIT_SIGPENDING, &limit);
  return static_cast<size_t>(std::min<rlim_t>(limit.rlim_cur, SIZE_MAX) / 4);
}

void ThreadTimer::Delete() const noexcept {
  if (id_ >= 0) syscall(SYS_timer_delete, id_);
}

bool ThreadTimer::Create(ThreadId thread, bool is_wall, int signal) noexcept {
  constexpr int kToThread = 4;  // SIGEV_THREAD_ID
  const KernelSignalEvent event = {
      &tick_mark, signal, kToThread, static_cast<int>(thread), {}};
  int id = -1;  // The kernel may fill it in and then fail.
  if (!MayCall(RiskyCall::kTimers) ||
      syscall(
          SYS_timer_create,
          is_wall ? CLOCK_MONOTONIC : ThreadClock(thread, CpuClock::kScheduler),
          &event, &id) != 0) {
    return false;
  }
  if (IsFromEmulator(id)) {
    syscall(SYS_timer_delete, id);
    errno = ENOTSUP;
    return false;
  }
  id_ = id;
  return true;
}

bool ThreadTimer::Arm(Nanos first, Nanos interval) const noexcept {
  const KernelTime setting[] = {KernelTime(interval), KernelTime(first)};
  return syscall(SYS_timer_settime, id_, 0, setting, nullptr) == 0;
}

bool ThreadTimer::HasLostThread() const noexcept {
  // The kernel then reports no interval.
  KernelTime setting[] = {KernelTime({}), KernelTime({})};
  return syscall(SYS_timer_gettime, id_, setting) == 0 &&
         setting[0].seconds == 0 && setting[0].nanoseconds == 0;
}

Nanos KernelTickLength() noexcept {
  timespec length = {0, 10'000'000};
  clock_getres(CLOCK_MONOTONIC_COARSE, &length);
  return ToNanos(length);
}

TimePoint CoarseNow() noexcept {
  return TimePoint(ReadClock(CLOCK_MONOTONIC_COARSE).value_or(Nanos()));
}

CpuUse ReadCpuUse(ThreadId thread) noexcept {
  const auto read = [thread](CpuClock clock) {
    return ReadClock(ThreadClock(thread, clock)).value_or(Nanos());
  };
  // In this order, a kernel tick in between counts as the system's: it did land
  // in a system call.
  const Nanos user = read(CpuClock::kUser);
  const Nanos both = read(CpuClock::kUserAndSystem);
  return {read(CpuClock::kScheduler), user, both - user};
}

}  // namespace tickwalk::internal
