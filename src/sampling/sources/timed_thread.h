#ifndef TICKWALK_SAMPLING_SOURCES_TIMED_THREAD_H_
#define TICKWALK_SAMPLING_SOURCES_TIMED_THREAD_H_

#include "ledger/tick_account.h"
#include "platform/thread_timer.h"
#include "sampling/tick_driver.h"

namespace tickwalk::internal {

// A thread whose ticks come from a timer that the kernel keeps for it.
class TimedThread : public SampledThread {
 public:
  explicit TimedThread(const Setup& setup);

  bool Start() override;
  bool HasEnded() const override {
    return (plan_.interrupts_waits() ? end_watch_ : timer_).HasLostThread();
  }

 protected:
  std::optional<Charge> Weigh(const Interruption& tick,
                              uintptr_t periods) noexcept override;

  Nanos interval_;       // The timer's.
  TickAccount account_;  // Only the handler uses it once the slot is open.

 private:
  const Nanos phase_;
  ThreadTimer timer_;
  // Only a CPU timer can tell that its thread has ended, so the wall clock
  // keeps one that never fires.
  ThreadTimer end_watch_;
  ClockAccount wall_account_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SOURCES_TIMED_THREAD_H_
