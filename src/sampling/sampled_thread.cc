#include "sampling/sampled_thread.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

// Room for 50 ms of stacks that are a quarter of the limit deep, and at least
// for twelve of the deepest.
size_t RingCapacity(const SamplingPlan& plan) {
  const auto ticks =
      static_cast<size_t>(std::chrono::milliseconds(50) / plan.period);
  return std::bit_ceil(std::max<size_t>(ticks / 4, 12) *
                       MaxSampleRecordSize(plan.max_frames));
}

}  // namespace

SampledThread::SampledThread(ThreadId id, const SamplingPlan& plan,
                             Nanos cpu_time, Nanos phase)
    : id_(id),
      plan_(plan),
      memory_size_(Ring::kHeaderSize + RingCapacity(plan)),
      memory_(new std::byte[memory_size_]),
      ring_(Ring::Create({memory_.get(), memory_size_})),
      slot_(TickSlot::Open(id, plan.signal, Receive, this)),
      charged_until_(cpu_time - phase),
      last_cpu_time_(cpu_time) {}

bool SampledThread::Close() noexcept {
  return slot_ != nullptr && std::exchange(slot_, nullptr)->Close();
}

void SampledThread::Receive(void* data, const RegisterState& registers,
                            uintptr_t periods) noexcept {
  SampledThread& self = *static_cast<SampledThread*>(data);
  WriteSampleRecord(self.ring_, registers, self.id_,
                    static_cast<int64_t>(periods) * self.plan_.period,
                    self.plan_.max_frames, self.plan_.unwinder);
}

void SampledThread::Poll() {
  if (is_gone_) return;
  const std::optional<Nanos> cpu_time = ThreadCpuTime(id_);
  // A clock that runs backwards is a new thread's, with the same id.
  is_gone_ = !cpu_time || *cpu_time < last_cpu_time_;
  if (is_gone_) return;
  const bool has_run = std::exchange(last_cpu_time_, *cpu_time) != *cpu_time;
  unchanged_polls_ =
      has_run ? 0 : std::min(unchanged_polls_ + 1, kPollsUntilIdle);

  const int64_t periods = (*cpu_time - charged_until_) / plan_.period;
  if (periods == 0 || !has_run) return;
  // A clock that still advances shows a running thread, without the cost of
  // asking. Ask all the same if the last tick was not taken.
  ThreadActivity activity;
  if (slot_->has_due() || ThreadCpuTime(id_) == cpu_time)
    activity = QueryThreadActivity(id_, plan_.signal);
  if (!activity.runnable && !activity.blocks_signal) return;
  // Time with the signal blocked is missed, not charged to where that ends.
  charged_until_ += periods * plan_.period;
  if (!activity.blocks_signal)
    is_gone_ = !slot_->Send(static_cast<uintptr_t>(periods));
}

void SampledThread::Drain(SampleSink& sink) {
  Ring reader({memory_.get(), memory_size_});
  reader.Drain([&sink](std::span<const std::byte> record) {
    if (const std::optional<SampleView> sample = ReadSampleRecord(record))
      sink.AddSample(*sample);
  });
  if (const Ring::Loss loss = reader.TakeLoss(); loss.records != 0) {
    sink.AddLost(id_, loss.records,
                 std::chrono::microseconds(loss.microseconds));
  }
}

}  // namespace tickwalk::internal
