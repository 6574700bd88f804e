#ifndef TICKWALK_SAMPLING_RATION_H_
#define TICKWALK_SAMPLING_RATION_H_

#include <algorithm>

#include "base/clock.h"

namespace tickwalk::internal {

// Allows something costly once in each `interval` on average, and a few dozen
// times at once after a lull.
class Ration {
 public:
  explicit Ration(Nanos interval) : interval_(interval) {}

  TimePoint next_time() const { return next_time_; }
  bool Take(TimePoint now) {
    constexpr int kBurst = 64;
    if (now < next_time_) return false;
    next_time_ =
        std::max<TimePoint>(next_time_, now - kBurst * interval_) + interval_;
    return true;
  }

 private:
  Nanos interval_;
  TimePoint next_time_ = TimePoint::min();
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_RATION_H_
