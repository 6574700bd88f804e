#include "ledger/stop_account.h"

#include <gtest/gtest.h>

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

TEST(StopAccount, DoesNotChargeAThreadsPastToItsWakeUp) {
  StopAccount account;
  EXPECT_EQ(account.Weigh({5ms, 0ms, 0ms}, /*is_in_call=*/true, 1ms).weight,
            0ms);
  EXPECT_EQ(account.Weigh({6ms, 0ms, 0ms}, /*is_in_call=*/false, 1ms).weight,
            6ms);
}

TEST(StopAccount, ChargesSystemTimeToACall) {
  StopAccount account;
  EXPECT_EQ(account.Weigh({52ms, 0ms, 50ms}, /*is_in_call=*/true, 1ms).weight,
            50ms);
  EXPECT_EQ(account.Weigh({53ms, 0ms, 50ms}, /*is_in_call=*/false, 1ms).weight,
            3ms);
}

TEST(StopAccount, KeepsLittleBackFromAThreadThatOnlyFaults) {
  StopAccount account;
  Nanos charged{};
  for (Nanos now = 1ms; now <= 1s; now += 1ms)
    charged += account.Weigh({now, 0ms, now / 10ms * 10ms}, false, 1ms).weight;
  EXPECT_GE(charged, 990ms);
}

TEST(StopAccount, MarksTimeThatStopsKeptMissing) {
  StopAccount account;
  EXPECT_FALSE(account.Weigh({2ms, 0ms, 0ms}, false, 1ms).is_estimated);
  EXPECT_TRUE(account.Weigh({50ms, 50ms, 0ms}, false, 1ms).is_estimated);
}

}  // namespace

}  // namespace tickwalk::internal
