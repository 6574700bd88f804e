#ifndef TICKWALK_PLATFORM_DEADLINE_TIMER_H_
#define TICKWALK_PLATFORM_DEADLINE_TIMER_H_

#include <memory>

#include "base/clock.h"

namespace tickwalk::internal {

// Lets one thread sleep to a deadline, as exactly as the system allows.
class DeadlineTimer {
 public:
  DeadlineTimer();
  ~DeadlineTimer();

  // Returns early after a Wake, even one that came before the call.
  void SleepUntil(TimePoint deadline);
  void Wake();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_DEADLINE_TIMER_H_
