#ifndef TICKWALK_SAMPLING_SAMPLED_THREAD_H_
#define TICKWALK_SAMPLING_SAMPLED_THREAD_H_

#include <cstddef>
#include <memory>

#include "base/clock.h"
#include "sampling/process_sampler.h"
#include "sampling/ring.h"
#include "sampling/tick_slot.h"

namespace tickwalk::internal {

// One thread under a ProcessSampler: its ring, and its account of CPU time.
//
// The sender reads the thread's CPU clock, and owes it a tick for each whole
// period used. The tick is sent only while the thread is running or about to,
// so time is never charged to a sleep; until then the debt is carried.
class SampledThread {
 public:
  // `phase`, under one period, is how much the thread counts as having used.
  SampledThread(ThreadId id, const SamplingPlan& plan, Nanos cpu_time,
                Nanos phase);
  ~SampledThread() { Close(); }
  SampledThread(const SampledThread&) = delete;
  SampledThread& operator=(const SampledThread&) = delete;

  // The sender's side.
  void Poll();
  bool is_idle() const { return unchanged_polls_ >= kPollsUntilIdle; }
  bool is_gone() const { return is_gone_; }
  // Returns whether a tick was sent and never taken.
  bool Close() noexcept;

  // The collector's side.
  void Drain(SampleSink& sink);

 private:
  static constexpr int kPollsUntilIdle = 100;

  static void Receive(void* data, const RegisterState& registers,
                      uintptr_t periods) noexcept;

  const ThreadId id_;
  const SamplingPlan plan_;
  const size_t memory_size_;
  const std::unique_ptr<std::byte[]>
      memory_;  // Untouched while the thread idles.
  Ring ring_;
  TickSlot* slot_;
  Nanos charged_until_;
  Nanos last_cpu_time_;
  int unchanged_polls_ = 0;
  bool is_gone_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLED_THREAD_H_
