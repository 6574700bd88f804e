// One thread under a ProcessSampler: how its ticks come, and what each weighs.
#ifndef TICKWALK_SAMPLING_SAMPLED_THREAD_H_
#define TICKWALK_SAMPLING_SAMPLED_THREAD_H_

#include <memory>

#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"

namespace tickwalk::internal {

class SampledThread {
 public:
  struct Setup {
    ThreadId id;
    const SamplingPlan& plan;  // These two outlive the thread.
    const SampleBuffer& buffer;
    // Random, under a period, so that a short thread gets its fair chance.
    Nanos phase;
    // It began while sampling, so its first tick is a late one for all its
    // time.
    bool is_new;
  };

  virtual ~SampledThread() = default;

  // The sender's side, for a thread that it serves.
  virtual void Poll() {}
  virtual bool is_idle() const { return true; }
  // Ends its ticks. Returns whether one may never have been taken.
  virtual bool Close() noexcept = 0;
};

// Each is null, with errno set, if the thread is gone or the system refuses.
std::unique_ptr<SampledThread> StartPolling(const SampledThread::Setup& setup);
std::unique_ptr<SampledThread> StartTimer(const SampledThread::Setup& setup);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SAMPLED_THREAD_H_
