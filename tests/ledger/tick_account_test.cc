#include "ledger/tick_account.h"

#include <gtest/gtest.h>

#include <random>

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;
constexpr Nanos kKernelTick = 4ms;

// The kernel fires an expired timer at its next tick.
Nanos ChargeAThread(Nanos period, Nanos life, std::mt19937& random) {
  const auto below = [&](Nanos bound) {
    return Nanos(
        std::uniform_int_distribution<int64_t>(1, bound.count() - 1)(random));
  };
  TickAccount account(period, kKernelTick, {});
  Nanos expiry = account.FirstExpiry(below(period));
  Nanos charged{};
  for (Nanos now = below(kKernelTick); now < life; now += kKernelTick) {
    if (now < expiry) continue;
    charged += account.WeighTimerTick({now, now, {}}).weight;
    while (expiry <= now) expiry += period;
  }
  return charged;
}

TEST(TickAccount, ChargesThreadsOfAnyLengthTheirTimeOnAverage) {
  std::mt19937 random(1);
  for (const Nanos period : {100us, 1000us, 10'000us, 100'000us}) {
    for (const Nanos life : {1ms, 3ms, 7ms, 50ms}) {
      constexpr int kThreads = 100'000;
      Nanos charged{};
      for (int i = 0; i < kThreads; ++i)
        charged += ChargeAThread(period, life, random);
      EXPECT_NEAR(charged / (1.0 * kThreads * life), 1, 0.1)
          << period.count() << " " << life.count();
    }
  }
}

TEST(TickAccount, ChargesALongSystemCallButNotABlockedSignal) {
  TickAccount account(1ms, kKernelTick, {});
  EXPECT_EQ(account.WeighTimerTick({100ms, 0ms, 100ms}).weight, 100ms);
  EXPECT_EQ(account.WeighTimerTick({200ms, 100ms, 100ms}).weight, kKernelTick);
}

TEST(TickAccount, LeavesUserTimeToPerfTicksAndLeansTowardsTheClock) {
  TickAccount account(1ms, kKernelTick, {});
  account.WeighFirstPerfTick(0ms, {});
  account.WeighPerfTick(4ms);
  EXPECT_EQ(account.WeighTimerTick({4ms, 4ms, 0ms}).weight, 0ms);
  EXPECT_EQ(account.WeighTimerTick({8ms, 4ms, 4ms}).weight, 4ms);
  account.WeighPerfTick(4ms);
  EXPECT_EQ(account.WeighTimerTick({12ms, 4ms, 8ms}).weight, 3ms);
}

TEST(TickAccount, MakesUpForPerfTicksThatNeverCame) {
  TickAccount account(1ms, kKernelTick, {});
  Nanos charged = account.WeighFirstPerfTick(0ms, {});
  for (Nanos now = kKernelTick; now <= 1s; now += kKernelTick) {
    charged += account.WeighPerfTick(1ms);
    const Charge charge = account.WeighTimerTick({now, now, {}});
    EXPECT_EQ(charge.state, ThreadState::kUser);
    EXPECT_TRUE(charge.is_estimated);
    charged += charge.weight;
  }
  EXPECT_EQ(charged, 1s - 4 * kKernelTick);
}

}  // namespace
}  // namespace tickwalk::internal
