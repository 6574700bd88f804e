#ifndef TICKWALK_SAMPLING_PROCESS_SAMPLER_H_
#define TICKWALK_SAMPLING_PROCESS_SAMPLER_H_

#include <memory>

#include "base/clock.h"
#include "base/compiler.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Samples every thread of this process into a buffer, by timers or through the
// sender. Perf events are attached by whoever reads the buffer. Its owner calls
// it from one thread at a time.
class ProcessSampler {
 public:
  virtual ~ProcessSampler() = default;  // Stops.

  // With the signal that it chose, and kSignal if the sender is its source.
  virtual const SamplingPlan& plan() const = 0;

  // Enrols new threads, but for the one that calls, and drops those that are
  // gone. It paces itself.
  virtual void FindThreads() = 0;
  virtual void Stop() noexcept = 0;

  // The process's CPU time, less that of the sender and of FindThreads' caller.
  virtual Nanos HostCpuTime() = 0;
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
