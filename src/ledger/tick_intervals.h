#ifndef TICKWALK_LEDGER_TICK_INTERVALS_H_
#define TICKWALK_LEDGER_TICK_INTERVALS_H_

#include <random>

#include "base/clock.h"

namespace tickwalk::internal {

// The intervals at which a perf event ticks.
//
// Ticks at a steady interval drift evenly across periodic work, which gives far
// smaller errors than random ticks do. But work whose cycle fits the interval
// is caught at the same point every time. So the interval is well away from a
// round number, and changes a little now and then. A change loses the part of
// an interval that has passed, so it is rare.
class TickIntervals {
 public:
  static constexpr uint32_t kTicksPerChange = 256;

  static constexpr Nanos MeanFor(Nanos period) { return period * 947 / 1000; }

  TickIntervals(Nanos mean, uint32_t seed) : mean_(mean), random_(seed) {}

  // Within 1% of the mean, which moves the ticks by up to 2.5 cycles before the
  // next change.
  Nanos Next() {
    const int64_t spread = mean_.count() / 100;
    return mean_ + Nanos(std::uniform_int_distribution<int64_t>(
                       -spread, spread)(random_));
  }

 private:
  Nanos mean_;
  std::minstd_rand random_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_TICK_INTERVALS_H_
