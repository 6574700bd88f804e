#ifndef TICKWALK_LEDGER_LOCK_DETECTOR_H_
#define TICKWALK_LEDGER_LOCK_DETECTOR_H_

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace tickwalk::internal {

// Tells when a thread's work keeps in step with the kernel's tick. A CPU timer
// fires only then, so its ticks show the same few points of that work every
// time.
//
// A thread that never sleeps gives no sign of it. Signal-safe.
class LockDetector {
 public:
  explicit LockDetector(Nanos kernel_tick) : kernel_tick_(kernel_tick) {}

  // Takes the CPU time since the timer's last tick: the exact one, and the
  // kernel's count by its own ticks.
  bool IsLocked(Nanos exact, Nanos by_ticks) {
    const bool has_drifted = HasDrifted(exact, by_ticks);
    return Repeats(exact) || has_drifted;
  }

 private:
  // Such work may meet the tick far too often, or far too seldom. By chance, a
  // count of n ticks is out by more than 4 sqrt(n + 1) about once in ten
  // thousand times.
  bool HasDrifted(Nanos exact, Nanos by_ticks) {
    recent_exact_ += exact;
    recent_by_ticks_ += by_ticks;
    // Older time counts for ever less.
    while (std::max(recent_exact_, recent_by_ticks_) > 256 * kernel_tick_) {
      recent_exact_ /= 2;
      recent_by_ticks_ /= 2;
    }
    const int64_t drift = (recent_by_ticks_ - recent_exact_) / kernel_tick_;
    return drift * drift > 16 * (recent_exact_ / kernel_tick_ + 1);
  }

  // Or it meets the tick as often as it should, but the gaps come round again
  // and again. By chance, about one gap in five is like one of the last eight.
  bool Repeats(Nanos gap) {
    constexpr int kConvincing = 6;
    const Nanos tolerance = kernel_tick_ / 50;
    // The thread may have run all the time, which says nothing.
    if ((gap + tolerance) % kernel_tick_ < 2 * tolerance)
      return evidence_ >= kConvincing;
    const bool is_repeat = std::ranges::any_of(gaps_, [&](Nanos earlier) {
      return std::chrono::abs(gap - earlier) < tolerance;
    });
    gaps_[count_++ % std::size(gaps_)] = gap;
    evidence_ =
        std::clamp(evidence_ + (is_repeat ? 1 : -3), 0, 3 * kConvincing);
    return evidence_ >= kConvincing;
  }

  Nanos kernel_tick_;
  Nanos recent_exact_{};
  Nanos recent_by_ticks_{};
  Nanos gaps_[8] = {};
  size_t count_ = 0;
  int evidence_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_LOCK_DETECTOR_H_
