#ifndef TICKWALK_BASE_COUNTER_CLOCK_H_
#define TICKWALK_BASE_COUNTER_CLOCK_H_

#include <cstdint>

namespace tickwalk::internal {

// One thread's quick clock. Reading the CPU's counter takes less than half the
// time of reading the system's clock, so for about 0.1 ms after each such
// reading the counter stands in. It does so only while its rate has just been
// seen to hold, so one that jumps or drifts costs time and not truth.
class CounterClock {
 public:
  // In nanoseconds. A counter of 0 means that the CPU has none.
  template <typename ReadClock>
  int64_t Now(uint64_t counter, ReadClock read_clock) {
    const uint64_t counted = counter - counter_;
    if (counted < kWindow && is_steady_)
      return time_ + static_cast<int64_t>(counted * rate_ >> kRateBits);
    const int64_t time = read_clock();
    if (counted < kWindow) return time;
    const auto elapsed = static_cast<uint64_t>(time - time_);
    const uint64_t rate =
        elapsed >> (63 - kRateBits) == 0 ? (elapsed << kRateBits) / counted : 0;
    is_steady_ = rate != 0 && rate - rate_ + rate / 256 <= rate / 128;
    counter_ = counter;
    time_ = time;
    rate_ = rate;
    return time;
  }

 private:
  static constexpr uint64_t kWindow = 1 << 18;
  static constexpr int kRateBits = 20;

  uint64_t counter_ = 0;  // These two were read together.
  int64_t time_ = 0;
  uint64_t rate_ =
      0;  // Nanoseconds for each count, with kRateBits of fraction.
  bool is_steady_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_COUNTER_CLOCK_H_
