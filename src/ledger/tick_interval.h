#ifndef TICKWALK_LEDGER_TICK_INTERVAL_H_
#define TICKWALK_LEDGER_TICK_INTERVAL_H_

#include <algorithm>
#include <cstdint>
#include <random>

#include "base/clock.h"

namespace tickwalk::internal {

// The interval at which a perf event ticks.
//
// Ticks at a steady interval drift evenly across periodic work, which gives far
// smaller errors than random ticks do. But if the interval is near a simple
// multiple of the work's cycle, they catch the same few points every time.
// Worse, a tick that falls due as its thread goes to sleep is put off until it
// wakes, which pulls them into step. So the interval changes now and then, and
// is chosen not to fit the cycle.
struct TickInterval {
  // A change starts the interval afresh, and for a thread that sleeps that is
  // always at the same point of its cycle. So the ticks must go round it a few
  // times first.
  static constexpr uint32_t kTicksPerChange = 32;
  // The first interval is chosen before the cycle is known.
  static constexpr uint32_t kTicksBeforeFirstChange = 4;

  // `burst` is the thread's mean CPU time between two sleeps, or zero if it has
  // had none. Its cycle is then unknown, but likely to be a round number like
  // the period.
  static TickInterval Draw(std::minstd_rand& random, Nanos period,
                           Nanos burst) {
    const Nanos cycle = burst > Nanos() && burst < 8 * period ? burst : period;
    // Few enough that the choice still varies.
    const int candidates = cycle == burst ? 24 : 3;
    TickInterval best;
    Nanos best_misfit(-1);
    for (int i = 0; i < candidates; ++i) {
      const TickInterval candidate = {
          static_cast<uint8_t>(1 + (random() >> 8) % 255)};
      if (const Nanos misfit = Misfit(candidate.Length(period), cycle);
          misfit > best_misfit) {
        best = candidate;
        best_misfit = misfit;
      }
    }
    return best;
  }

  // From 81 to 122% of the period, so that the mean rate is the one asked for.
  constexpr Nanos Length(Nanos period) const {
    return number == 0 ? period
                       : period * (8100 + 4100 * number / 255) / 10'000;
  }
  // A new event starts afresh, so its first tick also stands for this.
  constexpr Nanos Carried(Nanos period) const { return period * carried / 128; }
  constexpr void Carry(Nanos time, Nanos period) {
    carried =
        static_cast<uint8_t>(std::clamp<int64_t>(time * 128 / period, 0, 255));
  }

  // How far one, two or three intervals are from a whole number of cycles. A
  // fit of more intervals catches more points, and so does less harm.
  static constexpr Nanos Misfit(Nanos interval, Nanos cycle) {
    Nanos least = Nanos::max();
    for (int count = 1; count <= 3; ++count) {
      const Nanos rest = count * interval % cycle;
      least = std::min(least, count * (count * interval < cycle
                                           ? cycle - rest
                                           : std::min(rest, cycle - rest)));
    }
    return least;
  }

  bool operator==(const TickInterval&) const = default;

  // Each is one byte, so that a handler can be told of both in one store.
  uint8_t number = 0;  // 0 stands for the period itself.
  uint8_t carried = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_TICK_INTERVAL_H_
