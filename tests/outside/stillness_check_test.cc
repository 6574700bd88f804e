#include "outside/stillness_check.h"

#include <gtest/gtest.h>

#include <optional>

namespace tickwalk::internal {
namespace {

// The tick is at 0, and the read lasts from `read_start` for 50. All are
// microseconds.
bool IsTrusted(std::optional<int> out, bool is_preempted, int back,
               int read_start = 40, bool is_in_kernel = false) {
  const auto at = [](int time) {
    return TimePoint(std::chrono::microseconds(time));
  };
  StillnessCheck check(at(0), is_in_kernel, at(read_start),
                       at(read_start + 50));
  if (out) check.NoteSwitchOut(at(*out), is_preempted);
  return check.HeldUntil(at(back));
}

TEST(StillnessCheck, TrustsOnlyAReadThatTheThreadWaitedOut) {
  EXPECT_TRUE(IsTrusted(30, true, 95));
  EXPECT_FALSE(IsTrusted({}, true, 1000)) << "it never left its CPU";
  EXPECT_FALSE(IsTrusted(60, true, 1000)) << "it left during the read";
  EXPECT_FALSE(IsTrusted(30, true, 70)) << "another CPU took it meanwhile";
  EXPECT_FALSE(IsTrusted(30, false, 1000)) << "it ran on, and went to sleep";
  EXPECT_FALSE(IsTrusted(700, true, 1000, 710)) << "it ran on for long";
}

TEST(StillnessCheck, WaitsForASystemCallToGiveWay) {
  EXPECT_TRUE(IsTrusted(700, false, 1000, 710, /*is_in_kernel=*/true));
}

}  // namespace

}  // namespace tickwalk::internal
