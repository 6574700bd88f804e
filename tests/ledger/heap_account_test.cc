#include "ledger/heap_account.h"

#include <gtest/gtest.h>

#include <random>

namespace tickwalk::internal {

namespace {

using namespace std::chrono_literals;

TimePoint AtMillisecond(int count) { return TimePoint(count * 1ms); }

HeapAccount::Values SettledValues(HeapAccount& account,
                                  HeapAccount::Site site) {
  account.Settle(TimePoint::max());
  return account.ListValues()[site];
}

TEST(HeapAccount, KeepsWhatWasLiveAtThePeak) {
  HeapAccount account;
  account.AddAllocation(1, AtMillisecond(1), {1, 100, 1}, 0);
  account.AddAllocation(1, AtMillisecond(2), {2, 500, 1}, 1);
  account.AddFree(1, AtMillisecond(5), 2, 500);
  account.AddAllocation(1, AtMillisecond(6), {3, 200, 1}, 0);
  EXPECT_EQ(SettledValues(account, 0).inuse_space, 300);
  EXPECT_EQ(SettledValues(account, 0).peak_space, 100);
  EXPECT_EQ(SettledValues(account, 1).inuse_space, 0);
  EXPECT_EQ(SettledValues(account, 1).peak_space, 500);
}

TEST(HeapAccount, TakesAFreeThatArrivesBeforeItsBlock) {
  HeapAccount account;
  account.AddFree(1, AtMillisecond(2), 1, 100);
  account.Settle(AtMillisecond(3));
  account.AddAllocation(1, AtMillisecond(1), {1, 100, 1}, 0);
  EXPECT_EQ(SettledValues(account, 0).alloc_space, 100);
  EXPECT_EQ(SettledValues(account, 0).inuse_space, 0);
}

TEST(HeapAccount, ShowsNoLeakForABlockWhoseEndIsUnknown) {
  HeapAccount account;
  account.AddAllocation(1, AtMillisecond(1), {1, 100, 1}, 0);
  account.AddClearing(0, AtMillisecond(2));
  account.AddAllocation(1, AtMillisecond(3),
                        {2, 100, 1, BlockKind::kAllocator, /*is_followed=*/0},
                        0);
  EXPECT_EQ(SettledValues(account, 0).alloc_space, 200);
  EXPECT_EQ(SettledValues(account, 0).inuse_space, 0);
}

TEST(HeapAccount, CarriesOnlyLiveBlocksIntoTheNextWindow) {
  HeapAccount account;
  account.AddAllocation(1, AtMillisecond(1), {1, 100, 1}, 0);
  account.AddAllocation(2, AtMillisecond(1), {1, 700, 1}, 1);
  account.AddExit(2, AtMillisecond(2));
  EXPECT_EQ(SettledValues(account, 1).inuse_space, 700);
  EXPECT_EQ(
      account.StartWindow([](uint64_t process) { return process == 2; }).size(),
      1U);
  EXPECT_EQ(SettledValues(account, 0).alloc_space, 0);
  EXPECT_EQ(SettledValues(account, 0).inuse_space, 100);
  EXPECT_EQ(SettledValues(account, 1).inuse_space, 0);
}

TEST(HeapAccount, EstimatesEachSizeWithoutBias) {
  constexpr uint64_t kInterval = 4096;
  constexpr uint64_t kBlocks = 200'000;
  std::mt19937 random(1);
  std::exponential_distribution<double> next_sample(1.0 / kInterval);
  for (const uint64_t size : {100U, 4096U, 20'000U}) {
    HeapAccount account;
    for (uint64_t id = 1; id <= kBlocks; ++id) {
      if (next_sample(random) >= static_cast<double>(size)) continue;
      account.AddAllocation(1, AtMillisecond(1), {id, size, kInterval}, 0);
      account.AddFree(1, AtMillisecond(9), id, size);
    }
    EXPECT_NEAR(SettledValues(account, 0).alloc_objects, kBlocks,
                0.05 * kBlocks);
    EXPECT_EQ(SettledValues(account, 0).inuse_space, 0);
  }
}

}  // namespace

}  // namespace tickwalk::internal
