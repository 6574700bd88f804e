#ifndef TICKWALK_LEDGER_STOP_ACCOUNT_H_
#define TICKWALK_LEDGER_STOP_ACCOUNT_H_

#include <algorithm>

#include "ledger/charge.h"

namespace tickwalk::internal {

// What each of a thread's ticks weighs, when a tracer stops it to take them.
//
// A thread is stopped whenever it is found runnable, and one that has just been
// woken is then still in the call that it slept in. Its past was spent
// elsewhere. So a stop in a system call weighs only the system time gained, and
// user time waits for a stop in user code.
class StopAccount {
 public:
  // In `use`, only the total is exact. The other two are in steps of 10 ms.
  explicit StopAccount(const CpuUse& start = {})
      : charged_until_(start.total), system_charged_(start.system) {}

  // `pause` is the mean time between two looks at the thread.
  Charge Weigh(const CpuUse& use, bool is_in_call, Nanos pause) {
    const Nanos uncharged = std::max(use.total - charged_until_, Nanos());
    const Nanos system =
        std::clamp(use.system - system_charged_, Nanos(), uncharged);
    // Page faults are system time that no stop in a call will ever take, so not
    // much is kept back for one.
    const Nanos weight =
        is_in_call ? system : uncharged - std::min(system, kSystemTimeStep);
    charged_until_ += weight;
    system_charged_ += is_in_call ? system : system - (uncharged - weight);
    return {weight, ThreadState::kRunning,
            /*is_estimated=*/weight > kSystemTimeStep + kRarePauses * pause};
  }

 private:
  static constexpr Nanos kSystemTimeStep = std::chrono::milliseconds(10);
  // As in TickAccount: a longer gap means that stops keep missing some work.
  static constexpr int kRarePauses = 4;

  Nanos charged_until_;
  Nanos system_charged_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_STOP_ACCOUNT_H_
