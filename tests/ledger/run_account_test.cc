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

}  // namespace
}  // namespace tickwalk::internal
