#include "session/unsampled_time.h"

#include <gtest/gtest.h>

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;
constexpr Nanos kStep = 4ms;

// A thousand threads of 1 ms, of which the first few get a tick in one of two
// samples.
void EndShortThreads(UnsampledTime& time, ThreadId with_ticks) {
  for (ThreadId thread = 1; thread <= 1000; ++thread) {
    if (thread <= with_ticks)
      time.SampledOf(thread) = {kStep, static_cast<uint32_t>(thread % 2)};
    time.NoteEnd(
        {.process = 1, .thread = thread, .program = "app", .time = 1ms});
  }
}

TEST(UnsampledTime, LetsShortThreadsWithTicksStandForTheRest) {
  UnsampledTime time(kStep);
  EndShortThreads(time, 20);
  time.SampledOf(2000) = {40ms, 2};
  time.NoteEnd({.process = 1, .thread = 2000, .program = "app", .time = 50ms});

  const std::vector<UnsampledTime::StandIns> all = time.TakeStandIns();
  ASSERT_EQ(all.size(), 1U);
  EXPECT_EQ(all[0].used, 1s);
  EXPECT_TRUE(all[0].are_few);
  // With the 40 ms that each has, that makes nine tenths of the second.
  EXPECT_EQ(all[0].added, (std::map<uint32_t, Nanos>{{0, 410ms}, {1, 410ms}}));
  const std::vector<UnsampledTime::Share> shares = time.Take(10ms);
  ASSERT_EQ(shares.size(), 1U);
  EXPECT_EQ(shares[0].thread, 2000U);
  EXPECT_EQ(shares[0].time, 10ms);
}

TEST(UnsampledTime, AddsNothingToShortThreadsThatHaveNearlyAllTheirTicks) {
  UnsampledTime time(kStep);
  EndShortThreads(time, 210);
  EXPECT_TRUE(time.TakeStandIns().empty());
}

TEST(UnsampledTime, DoesNotCallTicksFewIfTheyCoverMostOfTheTime) {
  UnsampledTime time(kStep);
  EndShortThreads(time, 200);
  const std::vector<UnsampledTime::StandIns> all = time.TakeStandIns();
  ASSERT_EQ(all.size(), 1U);
  EXPECT_FALSE(all[0].are_few);
  EXPECT_EQ(all[0].added, (std::map<uint32_t, Nanos>{{0, 50ms}, {1, 50ms}}));
}

TEST(UnsampledTime, ChargesShortThreadsThemselvesIfTooFewHaveTicks) {
  UnsampledTime time(kStep);
  EndShortThreads(time, 2);
  EXPECT_TRUE(time.TakeStandIns().empty());
  const std::vector<UnsampledTime::Share> shares = time.Take(1s - 2 * kStep);
  EXPECT_EQ(shares.size(), 992U);
  for (const UnsampledTime::Share& share : shares) EXPECT_EQ(share.time, 1ms);
}

}  // namespace
}  // namespace tickwalk::internal
