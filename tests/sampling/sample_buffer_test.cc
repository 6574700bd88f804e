#include "sampling/sample_buffer.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "session/own_process.h"
#include "session/ring_source.h"
#include "session/session.h"

namespace tickwalk::internal {
namespace {

class Buffer : public testing::Test {
 protected:
  bool Write(uint64_t value) const {
    return buffer.Write(1, sizeof value, [&](std::byte* place) {
      std::memcpy(place, &value, sizeof value);
      return sizeof value;
    });
  }

  const SampleBuffer::Shape shape = {2, 4096};
  std::vector<std::byte> memory = std::vector<std::byte>(shape.bytes());
  const SampleBuffer buffer{memory.data(), shape};
};

TEST_F(Buffer, GivesEachRecordOfManyWritersOnce) {
  constexpr uint64_t kWriters = 4;
  constexpr uint64_t kEach = 5000;
  std::vector<std::jthread> writers(kWriters);
  for (uint64_t i = 0; i < kWriters; ++i) {
    writers[i] = std::jthread([this, i] {
      for (uint64_t value = i * kEach; value < (i + 1) * kEach; ++value) {
        while (!Write(value)) std::this_thread::yield();
      }
    });
  }
  std::set<uint64_t> seen;
  for (; seen.size() < kWriters * kEach; std::this_thread::yield()) {
    buffer.Drain([&](std::span<const std::byte> record) {
      EXPECT_TRUE(seen.insert(*reinterpret_cast<const uint64_t*>(record.data()))
                      .second);
    });
  }
}

TEST_F(Buffer, GetsBackTheRingsOfWritersThatNeverFinish) {
  for (int i = 0; i < 2; ++i) {
    EXPECT_ANY_THROW(buffer.Write(
        7, 8, [](std::byte*) -> size_t { throw std::exception(); }));
  }
  buffer.ReleaseClaims([](uint32_t writer) { return writer != 7; });
  EXPECT_FALSE(Write(1));
  buffer.ReleaseClaims([](uint32_t writer) { return writer == 7; });
  EXPECT_TRUE(Write(1));
}

TEST_F(Buffer, AThreadKeepsItsLastNameIfThatIsReadBeforeItsSamples) {
  OwnProcess process;
  const SamplingPlan plan = {{.max_frames = 8, .source = TickSource::kTimer}};
  Session session({Nanos(1000), false, true, 1 << 26, false}, process);
  RingSource ring(plan, buffer, session);
  session.AddSource(ring);
  for (const bool is_a_round_later : {false, true}) {
    WriteThreadRecord(buffer, plan, /*is_ending=*/true, {"last"});
    if (is_a_round_later) session.Poll();
    WriteSampleRecord(buffer, plan, {}, CurrentThreadId(), {}, {Nanos(1000)});
    EXPECT_EQ(session.TakeWindow({}).data->contexts.at(0).thread_name, "last");
    session.Poll();
  }
}

TEST_F(Buffer, IsSafeToReadAfterAProgramHasOverwrittenIt) {
  OwnProcess process;
  std::mt19937 random(1);
  const SamplingPlan plan = {{.max_frames = 8, .source = TickSource::kTimer}};
  Session session({Nanos(1000), false, true, 1 << 26, false}, process);
  RingSource ring(plan, buffer, session);
  session.AddSource(ring);
  for (int round = 0; round < 2000; ++round) {
    std::fill(memory.begin(), memory.end(), std::byte{});
    for (int i = 0; i < 20; ++i)
      WriteSampleRecord(buffer, plan, {}, 1, {}, {Nanos(1000)});
    for (int i = 0; i < 100; ++i)
      memory[random() % memory.size()] = static_cast<std::byte>(random());
    session.Poll();
  }
  EXPECT_GT(session.TakeWindow({}).data->stats.spoiled_samples, 1000U);
}

}  // namespace
}  // namespace tickwalk::internal
