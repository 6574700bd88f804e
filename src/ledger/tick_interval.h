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
// smaller errors than random ticks do. But work whose cycle is a simple
// fraction of the interval is caught at the same few points every time. So the
// interval changes now and then, and any one such fit lasts only a small part
// of the time. It is never close to the period itself, since cycles tend to be
// round numbers too.
struct TickInterval {
  static TickInterval Draw(std::minstd_rand& random) {
    return {static_cast<uint8_t>(1 + (random() >> 8) % 255)};
  }

  // Whether to change an interval that has given `ticks` in `elapsed` wall
  // time. A tick that falls due as its thread goes to sleep is put off until it
  // wakes, which pulls the ticks into step. So a thread that often sleeps needs
  // more changes.
  static constexpr bool IsStale(int64_t ticks, Nanos elapsed, Nanos period) {
    return ticks >= 64 || (ticks >= 8 && elapsed > 2 * ticks * period);
  }
  // A change starts the interval afresh. While the thread sleeps, that would
  // always be at the same point of its cycle, so a change waits for it to run
  // unless this holds.
  static constexpr bool IsOverdue(int64_t ticks) { return ticks >= 256; }

  // From 86 to 93% of the period, or from 110 to 117%. The mean rate is the one
  // that was asked for.
  constexpr Nanos Length(Nanos period) const {
    if (number == 0) return period;
    return period * ((number % 2 == 0 ? 8600 : 11'000) + 700 * number / 255) /
           10'000;
  }
  // A new event starts afresh, so its first tick also stands for this.
  constexpr Nanos Carried(Nanos period) const { return period * carried / 128; }
  constexpr void Carry(Nanos time, Nanos period) {
    carried =
        static_cast<uint8_t>(std::clamp<int64_t>(time * 128 / period, 0, 255));
  }

  bool operator==(const TickInterval&) const = default;

  // Each is one byte, so that a handler can be told of both in one store.
  uint8_t number = 0;  // 0 stands for the period itself.
  uint8_t carried = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_TICK_INTERVAL_H_
