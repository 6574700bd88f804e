#ifndef TICKWALK_PROFILER_GATHERER_H_
#define TICKWALK_PROFILER_GATHERER_H_

#include <cstdint>
#include <set>
#include <string>
#include <tuple>

#include "platform/perf_events.h"
#include "profile/aggregator.h"
#include "sampling/sampling_plan.h"

namespace tickwalk::internal {

// Checks the options that Profiler and the command share.
Status MakePlans(const ProfilerOptions& options, SamplingPlan* sampling,
                 AggregationPlan* aggregation);

// How often a buffer is emptied. Each waking costs more than many samples.
Nanos DrainInterval(const SamplingPlan& plan);

// The reader's side of sampling, for Profiler and for the command: it sums the
// samples, and gives a perf event to each thread that has one. So a thread that
// idles, or soon ends, costs no event.
class Gatherer : public SampleSink {
 public:
  Gatherer(const AggregationPlan& plan, Subject& subject)
      : aggregator_(plan, subject) {}

  void AddSample(const SampleView& sample) override;
  void AddLost(uint64_t samples, Nanos weight) override {
    aggregator_.AddLost(samples, weight);
  }

  void NoteActive(uint64_t process, ThreadId thread, uint32_t image) {
    active_.emplace(process, thread, image);
  }
  // Call it after each drain, on the thread that owns `events`. That may be
  // null.
  void AttachPerfEvents(PerfEvents* events);

  // What has gathered over `duration`, in which the subject used `cpu_time`.
  RawProfile Take(const SamplingPlan& plan, Nanos duration, Nanos cpu_time);

 protected:
  ~Gatherer() = default;

 private:
  Aggregator aggregator_;
  std::set<std::tuple<uint64_t, ThreadId, uint32_t>> active_;
  bool has_perf_events_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILER_GATHERER_H_
