// What a SampleBuffer holds. A record starts with its kind, and is either
//
//   SampleHeader | frames | frame kinds, padded | library marks | labels
//
// or a ModuleNote, cut short after its path.
#ifndef TICKWALK_SAMPLING_SAMPLE_RECORD_H_
#define TICKWALK_SAMPLING_SAMPLE_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/clock.h"
#include "base/compiler.h"
#include "platform/modules.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

// One sample, wherever its arrays are kept.
struct SampleView {
  uint64_t process = 0;
  uint32_t image = 0;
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

// What receives records on an ordinary thread.
class SampleSink {
 public:
  virtual void AddSample(const SampleView& sample) = 0;
  virtual void AddLost(uint64_t samples, Nanos weight) = 0;
  // The path is as the process's loader had it, so it may be relative.
  virtual void AddModule(ModuleFile file, uint64_t process, uint32_t image) = 0;

 protected:
  ~SampleSink() = default;
};

TICKWALK_CORE_PRIVATE SampleBuffer::Shape BufferShapeFor(size_t max_frames);

// Walks the stack straight into the buffer, or counts a loss. It describes any
// unloadable library on the stack that the reader has not heard of, while that
// is still there. Signal-safe.
void WriteSampleRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const RegisterState& registers, ThreadId thread,
                       Nanos weight) noexcept;

// False if there is no room.
bool WriteModuleRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const ModuleFile& file) noexcept;

// Passes over malformed records.
TICKWALK_CORE_PRIVATE void DrainRecords(const SampleBuffer& buffer,
                                        SampleSink& sink);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLE_RECORD_H_
