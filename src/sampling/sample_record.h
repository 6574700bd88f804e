// Writing samples and other records into a SampleBuffer, and reading them.
#ifndef TICKWALK_SAMPLING_SAMPLE_RECORD_H_
#define TICKWALK_SAMPLING_SAMPLE_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/thread_state.h"
#include "platform/modules.h"
#include "platform/thread_list.h"
#include "platform/thread_wait.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "tickwalk/code_events.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

// The time that one tick stands for.
struct Charge {
  Nanos weight{};
  ThreadState state = ThreadState::kUnknown;
};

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
  std::string_view labels;            // As in SampleLabels.
  std::string_view thread_name = {};  // It may be empty, or out of date.
  bool is_spoiled = false;
  bool updates_stats = true;
  ThreadState thread_state = ThreadState::kUnknown;
  std::string_view guest_frames = {};  // As GuestFrameWriter writes them.
};

// A process has forked, or a thread is about to end.
struct ThreadNews {
  uint64_t process = 0;
  uint32_t image = 0;
  ThreadId thread = 0;
  bool is_ending = false;
  std::string name;  // Empty if it is not known.
  Nanos cpu_time{};  // All that it has used.
};

// What receives records on an ordinary thread.
class SampleSink {
 public:
  virtual void AddSample(const SampleView& /*sample*/) {}
  virtual void AddLost(uint64_t /*samples*/, Nanos /*weight*/) {}
  virtual void AddThread(const ThreadNews& /*news*/) {}
  virtual void AddCommand(uint32_t /*image*/, std::string_view /*command*/) {}
  // Generated code or bytecode of a program that links tickwalk.
  virtual void AddCode(uint64_t /*process*/, CodeDescription&& /*code*/,
                       TimePoint /*since*/) {}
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
                       const ShortName& name, Charge charge) noexcept;

// A waiting thread's sample. It is walked once, and written as often as there
// is time to charge. Until it has been walked it has no frames. Not
// signal-safe.
class WaitRecord {
 public:
  // See WalkWaitingStack.
  void Walk(const SampleBuffer& buffer, const SamplingPlan& plan,
            ThreadId thread, const ThreadWait& wait);
  // `end` is when the charged time ended.
  void Write(const SampleBuffer& buffer, const SamplingPlan& plan,
             ThreadId thread, const ShortName& name, TimePoint end,
             Charge charge) const noexcept;

 private:
  std::vector<std::byte> bytes_;
};

// Tells the reader of the calling thread.
void WriteThreadRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       bool is_ending, const ShortName& name = {}) noexcept;

// Says how the plan's image was started: its folder, and then its arguments.
// Each ends in a NUL.
void WriteCommandRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                        std::string_view command) noexcept;

// Describes the unloadable library at that mark, unless the reader has heard of
// it. Returns whether it wrote a record. Signal-safe.
bool WriteLibraryRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                        const LibraryMarks::Mark& mark) noexcept;

// False if there is no room.
bool WriteModuleRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const ModuleFile& file) noexcept;

// Passes over malformed records.
TICKWALK_CORE_PRIVATE void DrainRecords(const SampleBuffer& buffer,
                                        SampleSink& sink);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLE_RECORD_H_
