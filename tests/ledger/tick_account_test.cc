#include "ledger/tick_account.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <span>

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
  account.WeighPerfTick({}, 4ms);
  EXPECT_EQ(account.WeighTimerTick({4ms, 4ms, 0ms}).weight, 0ms);
  EXPECT_EQ(account.WeighTimerTick({8ms, 4ms, 4ms}).weight, 4ms);
  account.WeighPerfTick({}, 4ms);
  EXPECT_EQ(account.WeighTimerTick({12ms, 4ms, 8ms}).weight, 3ms);
}

TEST(TickAccount, StandsInForPerfTicksThatStopComing) {
  TickAccount account(1ms, kKernelTick, {});
  Nanos charged = account.WeighFirstPerfTick(0ms, {});
  for (Nanos now = kKernelTick; now <= 1s; now += kKernelTick) {
    const Charge charge = account.WeighTimerTick({now, now, {}});
    EXPECT_EQ(charge.state, ThreadState::kUser);
    EXPECT_TRUE(charge.is_estimated);
    charged += charge.weight;
  }
  EXPECT_EQ(charged, 1s - 4 * kKernelTick);
}

TEST(TickAccount, GivesNoStackTheTimeThatAnEventCannotCount) {
  TickAccount account(1ms, kKernelTick, {});
  account.WeighFirstPerfTick(0ms, {});
  for (Nanos now = kKernelTick; now <= 1s; now += kKernelTick) {
    account.WeighPerfTick({}, 3ms);
    EXPECT_EQ(account.WeighTimerTick({now, now, {}}).weight, 0ms);
  }
}

TEST(TickAccount, ChargesAJumpOfTheClockWhereItEndsAsAnEstimate) {
  for (const Nanos system : {Nanos(), kKernelTick}) {
    TickAccount account(1ms, kKernelTick, {});
    account.WeighFirstPerfTick(0ms, {});
    account.WeighTimerTick({});
    account.WeighPerfTick({}, 2ms);
    const Charge charge = account.WeighTimerTick({102ms, 0ms, system});
    EXPECT_EQ(charge.weight, 100ms - kKernelTick);
    EXPECT_TRUE(charge.is_estimated);
  }
}

TEST(TickAccount, SeesNoJumpInAShortBlockOfTheSignal) {
  TickAccount account(1ms, kKernelTick, {});
  account.WeighFirstPerfTick(0ms, {});
  account.WeighTimerTick({});
  account.WeighPerfTick({}, 1ms);
  EXPECT_EQ(account.WeighTimerTick({28ms, 28ms, 0ms}).weight, 0ms);
}

TEST(TickAccount, SeesNoJumpInAThreadThatKeptOutOfTheKernelsTicks) {
  TickAccount account(1ms, kKernelTick, {});
  account.WeighFirstPerfTick(0ms, {});
  account.WeighTimerTick({});
  for (int tick = 0; tick < 800; ++tick) account.WeighPerfTick({}, 1ms);
  EXPECT_EQ(account.WeighTimerTick({1s, kKernelTick, 0ms}).weight, 0ms);
}

TEST(TickAccount, AddsWhatAChangeOfIntervalLostToOneTick) {
  TickAccount account(1ms, kKernelTick, {});
  TickInterval changed = {.number = 1};
  changed.Carry(500us, 1ms);
  EXPECT_EQ(account.WeighPerfTick(changed, 1ms), changed.Length(1ms) + 500us);
  EXPECT_EQ(account.WeighPerfTick(changed, 1ms), changed.Length(1ms));
}

// Each period in a thread's life gets its share, also when some of the ticks
// fall in the kernel and never come.
TEST(TickAccount, SpreadsEarlyTicksEvenlyOverAThreadsLife) {
  std::mt19937 random(1);
  constexpr int kThreads = 20'000;
  for (const double user_share : {1.0, 0.5}) {
    Nanos charged[4] = {};
    for (int i = 0; i < kThreads; ++i) {
      const Nanos interval(
          std::uniform_int_distribution(20'000, 1'000'000)(random));
      TickAccount account(1ms, kKernelTick, {});
      account.ExpectEarlyTicks(interval);
      for (Nanos now = interval; now < 4ms; now += interval) {
        if (now == interval || std::bernoulli_distribution(user_share)(random))
          charged[now / 1ms] += account.WeighEarlyTick(1ms, now);
      }
    }
    EXPECT_NEAR(charged[0] / (1.0 * kThreads * 1ms), 1, 0.1);
    for (const Nanos later : std::span(charged).subspan(1))
      EXPECT_NEAR(later / (1.0 * kThreads * 1ms), user_share, 0.1);
  }
}

TEST(TickAccount, LosesOneStepAtMostWhileAPromisedEventIsLate) {
  for (Nanos delay = kKernelTick; delay < 40ms; delay += kKernelTick) {
    TickAccount account(1ms, kKernelTick, {});
    account.ExpectEarlyTicks(500us);
    Nanos charged{};
    for (Nanos now = kKernelTick; now <= delay; now += kKernelTick)
      charged += account.WeighTimerTick({now, now, {}}).weight;
    EXPECT_EQ(charged, delay - kKernelTick);
  }
}

// Returns the share of ticks that are marked, for a thread that works for a
// quarter of each cycle.
double MarkedShare(const std::function<Nanos()>& next_cycle, Nanos start) {
  TickAccount account(1ms, kKernelTick, {});
  CpuUse use;
  double ticks = 0;
  double marked = 0;
  for (Nanos now = start; now < 20s;) {
    const Nanos cycle = next_cycle();
    for (Nanos tick = (now / kKernelTick + 1) * kKernelTick;
         tick < now + cycle / 4; tick += kKernelTick) {
      use.user += kKernelTick;
      ++ticks;
      marked += account.WeighTimerTick({use.total + tick - now, use.user, {}})
                        .is_estimated
                    ? 1
                    : 0;
    }
    use.total += cycle / 4;
    now += cycle;
  }
  return marked / ticks;
}

TEST(TickAccount, MarksTheTimeOfWorkThatKeepsInStepWithTheKernelsTick) {
  for (const Nanos period : {1000us, 2000us, 4000us, 10'000us, 16'667us})
    EXPECT_GT(MarkedShare([=] { return period; }, kKernelTick - 100us), 0.95)
        << period.count();
  std::mt19937 random(1);
  for (const int mean : {1'000'000, 10'000'000, 100'000'000}) {
    const auto next = [&] {
      return Nanos(
          std::uniform_int_distribution(mean / 2, mean / 2 * 3)(random));
    };
    EXPECT_LT(MarkedShare(next, {}), 0.01) << mean;
  }
}

}  // namespace
}  // namespace tickwalk::internal
