#include "ledger/ledger.h"

#include <gmock/gmock.h>

#include <random>

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using Gap = Ledger::Gap;
constexpr Nanos kStep = 4ms;

// Closes a thread of process 1 that had at most one tick, in the sample with
// its id.
Nanos Close(Ledger& ledger, ThreadId thread, Nanos used, Nanos tick = {}) {
  Ledger::Balance balance;
  if (tick != Nanos()) balance.Add(static_cast<uint32_t>(thread), tick);
  return ledger.CloseThread({"app", 1, thread}, balance, used);
}

std::vector<std::string> Spell(const std::vector<Ledger::Entry>& entries) {
  std::vector<std::string> lines;
  lines.reserve(entries.size());
  for (const Ledger::Entry& entry : entries) {
    lines.push_back("thread " + std::to_string(entry.owner.thread) + ": " +
                    std::to_string(entry.weight / 1us) +
                    (entry.like_sample == Ledger::kNoSample
                         ? " unsampled"
                         : " like " + std::to_string(entry.like_sample)));
  }
  return lines;
}

TEST(Ledger, SharesOneTickAmongTheShortThreadsThatItStandsFor) {
  Ledger ledger(kStep);
  EXPECT_EQ(Close(ledger, 2, 1ms, kStep), 3ms);
  for (const ThreadId thread : {3U, 4U})
    EXPECT_EQ(Close(ledger, thread, 2ms), 0ms);
  EXPECT_THAT(
      Spell(ledger.Settle(Gap{4500us})),
      ElementsAre("thread 3: 2000 like 2", "thread 4: 1000 like 2",
                  "thread 4: 1000 unsampled", "thread 0: 500 unsampled"));
  EXPECT_TRUE(ledger.Settle(std::nullopt).empty());
}

TEST(Ledger, LetsManyTicksStandForAllShortThreadsButNeverForALongOne) {
  Ledger ledger(kStep);
  for (ThreadId thread = 2; thread < 1002; ++thread)
    Close(ledger, thread, 1ms, thread < 22 ? kStep : 0ms);
  Close(ledger, 2000, 50ms, 40ms);
  std::vector<Ledger::Entry> entries = ledger.Settle(std::nullopt);
  EXPECT_EQ(Spell(entries).back(), "thread 2000: 10000 unsampled");
  entries.pop_back();
  std::map<uint32_t, Nanos> by_sample;
  for (const Ledger::Entry& entry : entries)
    by_sample[entry.like_sample] += entry.weight;
  EXPECT_EQ(by_sample.size(), 20U);
  for (const auto& [sample, weight] : by_sample)
    EXPECT_EQ(std::chrono::round<std::chrono::microseconds>(weight), 49ms);
}

TEST(Ledger, GivesAProcessTheTimeOfItsExitUpToALimit) {
  Ledger ledger(kStep);
  Close(ledger, 1, 1ms);
  EXPECT_THAT(Spell(ledger.Settle(Gap{1200us})),
              ElementsAre("thread 1: 1200 unsampled"));
  Close(ledger, 1, 1ms);
  EXPECT_THAT(
      Spell(ledger.Settle(Gap{9ms})),
      ElementsAre("thread 1: 2000 unsampled", "thread 0: 7000 unsampled"));
}

TEST(Ledger, DoesNotChargeAgainWhatAnEarlierProfileHad) {
  Ledger ledger(kStep);
  Close(ledger, 2, 300ms);
  Close(ledger, 3, 100ms);
  EXPECT_THAT(
      Spell(ledger.Settle(Gap{40ms})),
      ElementsAre("thread 2: 30000 unsampled", "thread 3: 10000 unsampled"));
}

TEST(Ledger, NamesItsOwnTimeButNeverMoreThanIsMissing) {
  Ledger ledger(kStep);
  Close(ledger, 2, 30ms);
  const std::vector<Ledger::Entry> entries =
      ledger.Settle(Gap{.time = 35ms, .own_time = 5ms});
  ASSERT_THAT(Spell(entries), ElementsAre("thread 0: 5000 unsampled",
                                          "thread 2: 30000 unsampled"));
  EXPECT_EQ(entries.front().owner.program, "tickwalk");
  EXPECT_THAT(Spell(ledger.Settle(Gap{.time = 2ms, .own_time = 5ms})),
              ElementsAre("thread 0: 2000 unsampled"));
  EXPECT_TRUE(ledger.Settle(Gap{.time = -2ms, .own_time = 5ms}).empty());
}

TEST(Ledger, KeepsTheTimeOfThreadsThatTheTargetsCountLacks) {
  Ledger ledger(kStep);
  Close(ledger, 2, 30ms);
  EXPECT_THAT(Spell(ledger.Settle(Gap{.time = 10ms, .may_be_short = true})),
              ElementsAre("thread 2: 30000 unsampled"));
}

TEST(Ledger, MakesEveryThreadAddUpToTheKernelsCount) {
  std::mt19937 random(23);
  for (int round = 0; round < 200; ++round) {
    Ledger ledger(kStep);
    std::map<ThreadId, Nanos> unexplained;
    std::map<ThreadId, std::string> programs;
    for (ThreadId thread = 2, count = random() % 300; thread < count;
         ++thread) {
      const Nanos used(1 +
                       random() % (random() % 4 == 0 ? 50'000'000 : 3'000'000));
      Ledger::Balance balance;
      for (Nanos tick(random() % kStep.count()); tick < used; tick += kStep) {
        if (random() % 8 != 0)
          balance.Add(static_cast<uint32_t>(thread), kStep);
      }
      programs[thread] = random() % 2 == 0 ? "a" : "b";
      unexplained[thread] =
          used - balance.sampled +
          ledger.CloseThread({programs[thread], 1, thread}, balance, used);
    }
    Nanos missed{};
    for (const auto& [thread, time] : unexplained) missed += time;
    for (const Ledger::Entry& entry : ledger.Settle(
             round % 2 == 0 ? std::optional(Gap{missed}) : std::nullopt)) {
      ASSERT_GT(entry.weight, Nanos());
      unexplained.at(entry.owner.thread) -= entry.weight;
      if (entry.like_sample != Ledger::kNoSample) {
        ASSERT_EQ(programs.at(entry.like_sample), entry.owner.program);
      }
    }
    for (const auto& [thread, time] : unexplained)
      ASSERT_EQ(time, Nanos()) << round << ' ' << thread;
  }
}

}  // namespace
}  // namespace tickwalk::internal
