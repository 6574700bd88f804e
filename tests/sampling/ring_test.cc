#include "sampling/ring.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>
#include <vector>

namespace tickwalk::internal {
namespace {

TEST(Ring, DeliversOrCountsEveryRecordBetweenTwoThreads) {
  constexpr uint32_t kRecords = 200'000;
  std::vector<std::byte> memory(Ring::kHeaderSize + 4096);
  Ring writer{memory};
  std::atomic<bool> done{false};
  std::thread thread([&] {
    std::mt19937 random(1);
    for (uint32_t i = 0; i < kRecords; ++i) {
      const size_t size = 4 + random() % 200;
      std::byte* record = writer.Reserve(300);
      if (record == nullptr) {
        writer.CountLoss(2);
        continue;
      }
      std::memset(record, static_cast<int>(size), size);
      std::memcpy(record, &i, sizeof i);
      writer.Commit(size);
    }
    done = true;
  });

  Ring reader(memory);
  uint32_t received = 0;
  Ring::Loss lost = {};
  int64_t last = -1;
  for (bool finished = false; !finished;) {
    finished = done;
    reader.Drain([&](std::span<const std::byte> record) {
      uint32_t number = 0;
      std::memcpy(&number, record.data(), sizeof number);
      EXPECT_GT(number, last);
      EXPECT_TRUE(
          std::all_of(record.begin() + 4, record.end(), [&](std::byte byte) {
            return static_cast<size_t>(byte) == record.size();
          }));
      last = number;
      ++received;
    });
    const Ring::Loss loss = reader.TakeLoss();
    lost = {lost.records + loss.records, lost.microseconds + loss.microseconds};
  }
  thread.join();
  EXPECT_GT(received, 0U);
  EXPECT_EQ(received + lost.records, kRecords);
  EXPECT_EQ(lost.microseconds, 2 * lost.records);
}

TEST(Ring, RefusesWhatDoesNotFitUntilItIsDrained) {
  std::vector<std::byte> memory(Ring::kHeaderSize + 256);
  Ring ring{memory};
  EXPECT_EQ(ring.Reserve(257), nullptr);
  ASSERT_NE(ring.Reserve(150), nullptr);
  ring.Commit(150);
  EXPECT_EQ(ring.Reserve(100), nullptr);
  ring.Drain([](std::span<const std::byte> record) {
    EXPECT_EQ(record.size(), 150U);
  });
  EXPECT_NE(ring.Reserve(100), nullptr);
}

}  // namespace
}  // namespace tickwalk::internal
