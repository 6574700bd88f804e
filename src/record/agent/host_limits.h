#ifndef TICKWALK_RECORD_AGENT_HOST_LIMITS_H_
#define TICKWALK_RECORD_AGENT_HOST_LIMITS_H_

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <thread>

#include "platform/thread_timer.h"
#include "record/agent/aside_reason.h"

namespace tickwalk::internal {

// What the agent takes counts against the host's limits, and cannot be given
// back. So it keeps out of a process whose limits are tight.
class HostLimits {
 public:
  static HostLimits Read() {
    const auto read = [](auto resource) {
      rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
      getrlimit(resource, &limit);
      return limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX
                                             : uint64_t{limit.rlim_cur};
    };
    HostLimits limits;
    limits.address_space_ = read(RLIMIT_AS);
    limits.data_ = read(RLIMIT_DATA);
    limits.timers_ = TimerBudget();
    if (limits.address_space_ != UINT64_MAX)
      limits.max_heaps_ = 8 * uint64_t{std::thread::hardware_concurrency()};
    return limits;
  }

  // `more_threads` counts all but the first, with the agent's own.
  AsideReason Check(uint64_t more_threads) const {
    const uint64_t data = kOwnMemory + more_threads * kForEachThread;
    const uint64_t heaps = std::min(more_threads, max_heaps_) * kThreadHeap;
    if (data > data_ / kShare || data + heaps > address_space_ / kShare)
      return AsideReason::kMemoryLimit;
    return timers_ < kFewestTimers ? AsideReason::kTimers : AsideReason::kNone;
  }

 private:
  static constexpr uint64_t kShare = 16;  // It takes a sixteenth at most.
  // The library and the shared memory, rounded up.
  static constexpr uint64_t kOwnMemory = 16 << 20;
  // An alternate stack, and as much again that its pool may hold in reserve.
  static constexpr uint64_t kForEachThread = 512 << 10;
  // glibc reserves this at a thread's first malloc, for eight threads a CPU.
  static constexpr uint64_t kThreadHeap = 64 << 20;
  // Systems allow thousands. A lower limit was set on purpose.
  static constexpr uint64_t kFewestTimers = 256;

  uint64_t address_space_ = UINT64_MAX;
  uint64_t data_ = UINT64_MAX;
  uint64_t timers_ = UINT64_MAX;
  uint64_t max_heaps_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_HOST_LIMITS_H_
