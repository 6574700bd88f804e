#ifndef TICKWALK_SAMPLING_PERF_ATTACHER_H_
#define TICKWALK_SAMPLING_PERF_ATTACHER_H_

#include <algorithm>
#include <memory>

#include "sampling/tick_driver.h"

namespace tickwalk::internal {

// An early tick costs tens of microseconds, so they come no faster than this.
inline Nanos ShortestEarlyInterval(Nanos period) {
  return std::min<Nanos>(period, std::chrono::microseconds(100));
}

// Gives threads their perf events: each one that asks, while descriptors are
// plenty, and after that those that have had a sample.
std::unique_ptr<TickAttacher> MakePerfAttacher(
    const SamplingPlan& plan, const SampleBuffer& buffer,
    std::unique_ptr<PerfEvents> events, std::shared_ptr<const int> held_tag);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_PERF_ATTACHER_H_
