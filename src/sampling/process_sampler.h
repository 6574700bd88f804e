#ifndef TICKWALK_SAMPLING_PROCESS_SAMPLER_H_
#define TICKWALK_SAMPLING_PROCESS_SAMPLER_H_

#include <cstddef>
#include <memory>

#include "base/clock.h"
#include "base/compiler.h"
#include "sampling/sample_record.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

struct SamplingPlan {
  Nanos period{};
  size_t max_frames = 0;
  int signal = 0;
  Unwinder unwinder = Unwinder::kAuto;
};

// Samples the CPU time of every thread into rings. Its owner calls it from one
// thread at a time, often enough to keep the rings from filling.
class ProcessSampler {
 public:
  virtual ~ProcessSampler() = default;  // Stops.

  // Enrols new threads, but for the one that calls. It paces itself.
  virtual void FindThreads() = 0;
  virtual void Drain(SampleSink& sink) = 0;
  // What the rings hold can still be drained.
  virtual void Stop() noexcept = 0;

  // The process's CPU time, less that of the sender and of FindThreads' caller.
  virtual Nanos HostCpuTime() = 0;
};

TICKWALK_CORE_PRIVATE Status StartProcessSampler(
    const SamplingPlan& plan, std::unique_ptr<ProcessSampler>* sampler);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_PROCESS_SAMPLER_H_
