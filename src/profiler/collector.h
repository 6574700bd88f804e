#ifndef TICKWALK_PROFILER_COLLECTOR_H_
#define TICKWALK_PROFILER_COLLECTOR_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "profile/aggregator.h"
#include "sampling/process_sampler.h"

namespace tickwalk::internal {

// A running profile: the thread that empties a sampler's rings into an
// aggregator. Its owner makes one call at a time.
class Collector {
 public:
  Collector(const SamplingPlan& sampling, const AggregationPlan& aggregation)
      : plan_(sampling), aggregator_(aggregation) {}
  ~Collector() { Stop(); }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  Status Start();
  void Stop() noexcept;
  // All that was sampled since the last call.
  RawProfile Take();

 private:
  void Run();
  void Drain();

  const SamplingPlan plan_;
  std::thread thread_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable stop_requested_;
  bool is_stopping_ = false;
  std::unique_ptr<ProcessSampler> sampler_;
  Aggregator aggregator_;
  TimePoint taken_at_;
  Nanos cpu_time_taken_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILER_COLLECTOR_H_
