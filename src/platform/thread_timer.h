// Timers that the kernel keeps for a thread, and that tick on that thread.
#ifndef TICKWALK_PLATFORM_THREAD_TIMER_H_
#define TICKWALK_PLATFORM_THREAD_TIMER_H_

#include <optional>

#include "base/clock.h"
#include "base/compiler.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

class ThreadTimer {
 public:
  ThreadTimer() = default;
  ~ThreadTimer() { Delete(); }
  ThreadTimer(const ThreadTimer&) = delete;
  ThreadTimer& operator=(const ThreadTimer&) = delete;

  // On the thread's CPU clock, or on the wall clock. False, with errno set, if
  // the thread is gone or the system refuses. For a thread that lives, ENOTSUP
  // and EINVAL say that the system has no such timers.
  bool Create(ThreadId thread, bool is_wall, int signal) noexcept;
  // A `first` of zero stops it. False if a sandbox refuses. Signal-safe.
  bool Arm(Nanos first, Nanos interval) const noexcept;
  // For an armed timer on the CPU clock: whether its thread has ended, even if
  // a new one has the same id by now.
  bool HasLostThread() const noexcept;
  // As Interruption::sender has it.
  int id() const { return id_; }

 private:
  void Delete() const noexcept;

  int id_ = -1;
};

// How many timers tickwalk may hold. They count against a limit that the host's
// own timers and queued signals share, so it is a quarter of that.
TICKWALK_CORE_PRIVATE size_t TimerBudget() noexcept;

// The kernel looks at CPU timers only at its own tick, this far apart.
// Signal-safe.
TICKWALK_CORE_PRIVATE Nanos KernelTickLength() noexcept;

// A clock that moves only at those ticks, a fixed time behind them.
TimePoint CoarseNow() noexcept;

// Signal-safe.
CpuUse ReadCpuUse(ThreadId thread) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_THREAD_TIMER_H_
