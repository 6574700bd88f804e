// Writing samples and other records into a SampleBuffer.
#ifndef TICKWALK_SAMPLING_SAMPLE_RECORD_H_
#define TICKWALK_SAMPLING_SAMPLE_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/heap_block.h"
#include "ledger/charge.h"
#include "platform/modules.h"
#include "platform/thread_list.h"
#include "platform/thread_wait.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "sampling/wait_cause.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

TICKWALK_CORE_PRIVATE SampleBuffer::Shape BufferShapeFor(size_t max_frames);

// Walks the stack straight into the buffer, or counts a loss. It describes any
// unloadable library on the stack that the reader has not heard of, while that
// is still there. Signal-safe.
void WriteSampleRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       const RegisterState& registers, ThreadId thread,
                       const ShortName& name, Charge charge) noexcept;

// Walks the calling thread from `registers`, and leaves out the frames inside
// `caller`. Both return false if there is no room.
bool WriteAllocationRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                           const RegisterState& registers, uintptr_t caller,
                           const HeapBlock& block) noexcept;
bool WriteHeapRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                     HeapNews news, uint64_t id = 0,
                     uint64_t bytes = 0) noexcept;

// A waiting thread's sample. It is walked once, and written as often as there
// is time to charge. Until it has been walked it has no frames. Not
// signal-safe.
class WaitRecord {
 public:
  // See WalkWaitingStack.
  void Walk(const SampleBuffer& buffer, const SamplingPlan& plan,
            ThreadId thread, const ThreadWait& wait, WaitScene& scene);
  // `end` is when the charged time ended.
  void Write(const SampleBuffer& buffer, const SamplingPlan& plan,
             ThreadId thread, const ShortName& name, TimePoint end,
             Charge charge, Holder holder) const noexcept;
  const WaitCause& cause() const { return cause_; }

 private:
  std::vector<std::byte> bytes_;
  WaitCause cause_;
};

// Tells the reader of the calling thread, and of its CPU time beyond
// `unwatched`.
void WriteThreadRecord(const SampleBuffer& buffer, const SamplingPlan& plan,
                       bool is_ending, const ShortName& name = {},
                       Nanos unwatched = {}) noexcept;

// Asks the reader to give a thread ticks. See TicksRequested.
void WriteTickRequest(const SampleBuffer& buffer, const SamplingPlan& plan,
                      ThreadId thread, Nanos early_interval) noexcept;

// Says how the plan's program was started: its folder, and then its arguments.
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

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLE_RECORD_H_
