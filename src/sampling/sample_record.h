// A sample as it lies in a ring:
//
//   SampleHeader | frames | frame kinds, padded | library marks | labels
#ifndef TICKWALK_SAMPLING_SAMPLE_RECORD_H_
#define TICKWALK_SAMPLING_SAMPLE_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/clock.h"
#include "sampling/ring.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

// One sample, wherever its arrays are kept.
struct SampleView {
  ThreadId thread = 0;
  TimePoint time;
  Nanos weight{};
  WalkEnd end = WalkEnd::kNoRule;
  VmState state = VmState::kNone;
  std::span<void* const> frames;
  const FrameKind* kinds = nullptr;
  std::span<const LibraryMarks::Mark> libraries;
  std::string_view labels;  // As in SampleLabels.
  bool is_spoiled = false;
  bool updates_stats = true;
};

// What receives samples on an ordinary thread.
class SampleSink {
 public:
  virtual void AddSample(const SampleView& sample) = 0;
  virtual void AddLost(ThreadId thread, uint64_t samples, Nanos weight) = 0;

 protected:
  ~SampleSink() = default;
};

size_t MaxSampleRecordSize(size_t max_frames) noexcept;

// Walks the stack straight into the ring, or counts a loss. Signal-safe.
void WriteSampleRecord(Ring& ring, const RegisterState& registers,
                       ThreadId thread, Nanos weight, size_t max_frames,
                       Unwinder unwinder) noexcept;

// Unset if the record is malformed.
std::optional<SampleView> ReadSampleRecord(
    std::span<const std::byte> record) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLE_RECORD_H_
