#include "ledger/tick_interval.h"

#include <gtest/gtest.h>

#include <set>

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

TEST(TickInterval, VariesAroundThePeriod) {
  std::minstd_rand random(1);
  std::set<Nanos> lengths;
  Nanos sum{};
  for (int i = 0; i < 1000; ++i)
    sum +=
        *lengths.insert(TickInterval::Draw(random, 1ms, {}).Length(1ms)).first;
  EXPECT_GT(lengths.size(), 100U);
  EXPECT_LT(std::chrono::abs(sum - 1s), 50ms);
}

// Whatever the burst, a few dozen ticks reach each quarter of it.
TEST(TickInterval, DoesNotFitAThreadsCycle) {
  std::minstd_rand random(1);
  for (Nanos burst = 20us; burst < 5ms; burst += 7us) {
    const Nanos interval = TickInterval::Draw(random, 1ms, burst).Length(1ms);
    std::set<int64_t> quarters;
    for (uint32_t tick = 1; tick <= TickInterval::kTicksPerChange; ++tick)
      quarters.insert(4 * (tick * interval % burst) / burst);
    EXPECT_EQ(quarters.size(), 4U) << burst.count();
  }
}

}  // namespace

}  // namespace tickwalk::internal
