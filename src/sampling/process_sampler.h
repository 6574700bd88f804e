#ifndef TICKWALK_SAMPLING_PROCESS_SAMPLER_H_
#define TICKWALK_SAMPLING_PROCESS_SAMPLER_H_

#include <memory>
#include <vector>

#include "base/clock.h"
#include "base/compiler.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Samples every thread of this process into a buffer, with the plan's tick
// source. Its owner calls it from one thread at a time.
class ProcessSampler {
 public:
  virtual ~ProcessSampler() = default;  // Stops.

  // With the signal and the source that it chose.
  virtual const SamplingPlan& plan() const = 0;

  struct Listing {
    std::vector<ThreadId> threads;  // Sorted.
    bool has_unknown = false;       // Some were not sampled yet.
    bool has_ended = false;         // Some have ended without a word.
  };
  // Starts sampling the threads that are new, and forgets those that have
  // ended.
  virtual Listing FindThreads() = 0;
  // Starts sampling one that has just been born.
  virtual void Welcome(ThreadId thread) = 0;
  virtual void Stop() noexcept = 0;

  // On the wall clock: writes the waits that are going on, up to now. It
  // allocates nothing, and gives up if another call does not end soon.
  virtual void ChargeWaits() noexcept = 0;
  // Looks at every thread first. It opens files, so it is for a helper thread.
  virtual void PollWaits() = 0;

  // False for a thread that was refused a timer, or that blocks the signal.
  // Thread-safe.
  virtual bool IsTicking(ThreadId thread) = 0;

  // Whether the host has replaced the handler, and so gets the ticks itself.
  virtual bool HasLostSignal() const = 0;
  // Goes on with a signal that is free now. False if it has stopped instead.
  virtual bool MoveToFreeSignal() = 0;
};

// The buffer's memory outlives the sampler.
TICKWALK_CORE_PRIVATE Status
StartProcessSampler(const SamplingPlan& plan, const SampleBuffer& buffer,
                    std::unique_ptr<ProcessSampler>* sampler);

// Tell every running ProcessSampler at once. Thread-safe.
void AnnounceThreadStart(ThreadId thread);
void AnnounceThreadEnd(ThreadId thread);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_PROCESS_SAMPLER_H_
