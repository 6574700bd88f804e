#include <gtest/gtest.h>

#include "support/helpers.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

template <int kId>
[[gnu::noinline]] std::chrono::nanoseconds Work(std::chrono::nanoseconds time) {
  const std::chrono::nanoseconds used = Burn(time);
  asm volatile("" ::"r"(kId));  // Keeps the instances from being merged.
  return used;
}

TEST(Profiler, ChargesEachFunctionItsCpuTime) {
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  const auto first = static_cast<double>(Work<1>(200ms) / 1ms);
  const auto second = static_cast<double>(Work<2>(400ms) / 1ms);
  const Profile profile = profiler.Stop();
  EXPECT_NEAR(static_cast<double>(CountOf(profile, "Work<1>")), first, 60);
  EXPECT_NEAR(static_cast<double>(CountOf(profile, "Work<2>")), second, 100);
}

}  // namespace
}  // namespace tickwalk::test
