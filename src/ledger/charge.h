// This folder alone turns readings of clocks into weights. Nothing in it reads
// a clock or makes a system call, so its tests replay written-out timelines. It
// keeps two rules:
//
// 1. A thread's sampled and unsampled time add up to the kernel's count.
// 2. Time goes to a stack only if it was measured there. Otherwise it is marked
//    as estimated, or is unsampled.
#ifndef TICKWALK_LEDGER_CHARGE_H_
#define TICKWALK_LEDGER_CHARGE_H_

#include <utility>

#include "base/clock.h"
#include "base/thread_state.h"

namespace tickwalk::internal {

// The time that one sample stands for.
struct Charge {
  Nanos weight{};
  ThreadState state = ThreadState::kUnknown;
  bool is_estimated = false;  // The sample's stack was seen at another moment.
};

// For a source that reads a clock at each tick. Signal-safe.
class ClockAccount {
 public:
  explicit ClockAccount(Nanos start = {}) : charged_until_(start) {}

  // All the time since the last charge.
  Nanos TakeAll(Nanos now) { return now - std::exchange(charged_until_, now); }
  // Only the whole periods of it. The rest is carried over.
  int64_t DuePeriods(Nanos now, Nanos period) const {
    return (now - charged_until_) / period;
  }
  void TakePeriods(int64_t count, Nanos period) {
    charged_until_ += count * period;
  }

 private:
  Nanos charged_until_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_CHARGE_H_
