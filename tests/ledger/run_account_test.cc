#include "ledger/run_account.h"

#include <gmock/gmock.h>

#include <random>

#include "process/outside_walk.h"

namespace tickwalk::internal {
namespace {

// Replays one thread's timeline, which has a letter for each millisecond:
//   .    off the CPU
//   -    on it, with no tick
//   a-z  on it, until a tick in that function
//   A-Z  the same, as a system call returns there
// Returns each function's time, with a `~` before the part that is estimated.
std::map<std::string, int64_t> ReplayRun(std::string_view timeline,
                                         bool ticks_in_kernel = false) {
  constexpr std::chrono::milliseconds kPeriod(1);
  RunAccount account(kPeriod, ticks_in_kernel);
  TimePoint now;
  bool is_on_cpu = false;
  for (const char letter : timeline) {
    if (std::exchange(is_on_cpu, letter != '.') != (letter != '.'))
      account.Switch(now, is_on_cpu);
    now += kPeriod;
    if (std::isalpha(letter) == 0) continue;
    const auto stack = std::make_shared<WalkedStack>();
    stack->labels = letter;
    account.AddTick({stack, static_cast<uintptr_t>(letter), now,
                     std::isupper(letter) != 0});
  }
  account.Flush(now);
  std::map<std::string, int64_t> times;
  for (const auto& [stack, end, charge] : account.TakeEntries()) {
    EXPECT_EQ(charge.is_estimated, charge.state == ThreadState::kSystem);
    times[(charge.is_estimated ? "~" : "") + (stack ? stack->labels : "?")] +=
        charge.weight / kPeriod;
  }
  if (const Nanos rest = account.UnsampledAt(now); rest != Nanos())
    times["unsampled"] = rest / kPeriod;
  return times;
}
using Times = std::map<std::string, int64_t>;

TEST(RunAccount, ChargesOnlyTimeOnACpu) {
  EXPECT_EQ(ReplayRun("aa.....b..b-"),
            (Times{{"a", 2}, {"b", 2}, {"unsampled", 1}}));
}

TEST(RunAccount, EstimatesThatShortGapsAreANearCallers) {
  EXPECT_EQ(ReplayRun("R-a--aaaaaa-b"),
            (Times{{"R", 1}, {"~R", 3}, {"a", 7}, {"b", 1}, {"~b", 1}}));
}

TEST(RunAccount, HoldsLongGapsUntilOneCallerHasEndedTwo) {
  EXPECT_EQ(ReplayRun("---------W---------R---------R---------a"),
            (Times{{"W", 1}, {"R", 2}, {"~R", 36}, {"a", 1}}));
}

TEST(RunAccount, KeepsSystemTimeThatHasNoStack) {
  EXPECT_EQ(ReplayRun("-----"), (Times{{"~?", 5}}));
}

TEST(RunAccount, EstimatesNothingWhenTheKernelGetsTicksToo) {
  EXPECT_EQ(ReplayRun("a-b--", /*ticks_in_kernel=*/true),
            (Times{{"a", 1}, {"b", 2}, {"unsampled", 2}}));
}

TEST(RunAccount, AccountsForEveryMillisecondOfAnyTimeline) {
  std::mt19937 random(23);
  for (int round = 0; round < 500; ++round) {
    std::string timeline;
    while (timeline.size() < 200)
      timeline.append(1 + random() % 12, "..---abRW"[random() % 9]);
    int64_t sum = 0;
    for (const auto& [name, time] : ReplayRun(timeline, round % 2 == 0))
      sum += time;
    ASSERT_EQ(sum, std::ssize(timeline) - std::ranges::count(timeline, '.'))
        << timeline;
  }
}

class RunAccountTimeline : public testing::Test {
 protected:
  static TimePoint At(int microseconds) {
    return TimePoint(std::chrono::microseconds(microseconds));
  }
  static RunAccount::Stack StackIn(const char* name) {
    const auto stack = std::make_shared<WalkedStack>();
    stack->labels = name;
    return stack;
  }
  void Tick(int microseconds) {
    account.AddTick({StackIn("work"), 0, At(microseconds)});
  }
  // In microseconds.
  Times Take() {
    Times times;
    for (const auto& [stack, end, charge] : account.TakeEntries())
      times[(charge.is_estimated ? "~" : "") + stack->labels] +=
          charge.weight.count() / 1000;
    return times;
  }

  RunAccount account{std::chrono::milliseconds(1), /*ticks_in_kernel=*/false};
};

TEST_F(RunAccountTimeline, LeavesThrottledTimeUnsampled) {
  account.Switch(At(0), true);
  Tick(1000);
  account.NoteThrottled();
  Tick(5000);
  EXPECT_EQ(Take(), (Times{{"work", 2000}}));
  EXPECT_EQ(account.UnsampledAt(At(5000)), std::chrono::milliseconds(3));
}

TEST_F(RunAccountTimeline, TakesALateTickAfterANewIntervalForNoSystemCall) {
  account.Switch(At(0), true);
  account.StartInterval(At(1900));
  for (const int time : {1000, 2900, 4900}) Tick(time);
  EXPECT_EQ(Take(), (Times{{"work", 3900}, {"~work", 1000}}));
}

TEST_F(RunAccountTimeline, ChargesNothingForATurnWhoseEndIsUnknown) {
  account.Switch(At(0), true);
  EXPECT_TRUE(account.IsInLongCall(At(20'000)));
  account.Switch(At(30'000), true);
  Tick(31'000);
  EXPECT_EQ(Take(), (Times{{"work", 1000}}));
}

TEST_F(RunAccountTimeline, MarksTheTicksOfAThreadThatEndsYoung) {
  account.NoteBirth();
  account.Switch(At(0), true);
  for (int tick = 1; tick <= 3; ++tick) Tick(1000 * tick);
  RunAccount lasting = account;
  account.End(At(3000));
  EXPECT_EQ(Take(), (Times{{"~work", 3000}}));
  account = std::move(lasting);
  for (int tick = 4; tick <= 20; ++tick) Tick(1000 * tick);
  account.End(At(20'000));
  EXPECT_EQ(Take(), (Times{{"work", 20'000}}));
}

// Each nap is 900 µs, and the kernel counts 30 µs more for it than its records
// show.
TEST_F(RunAccountTimeline, ChargesTheCostOfWakingToWhereTheThreadSlept) {
  int count = 0;
  for (int time = 0; time < 50'000; time += 1000) {
    account.NoteWakeUp(At(time));
    account.Switch(At(time), true);
    if (time % 10'000 == 9000) Tick(time + 100);
    account.Switch(At(time + 100), false);
    account.NoteSleep(At(time + 100));
    count += 130;
    EXPECT_FALSE(account.WantsSleepingStack(At(time + 5000)));
    if (account.WantsSleepingStack(At(time + 500)))
      account.AddSleepingStack(StackIn("nap"), std::chrono::microseconds(count),
                               At(time + 500));
  }
  EXPECT_EQ(Take(), (Times{{"work", 5000}, {"~nap", 48 * 30}}));
}

}  // namespace
}  // namespace tickwalk::internal
