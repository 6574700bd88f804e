#ifndef TICKWALK_PROFILER_COLLECTOR_H_
#define TICKWALK_PROFILER_COLLECTOR_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "profile/own_process.h"
#include "profiler/gatherer.h"
#include "sampling/process_sampler.h"

namespace tickwalk::internal {

// A running profile of this process, and the thread that empties its buffer.
// Its owner makes one call at a time.
class Collector {
 public:
  Collector(const SamplingPlan& sampling, const AggregationPlan& aggregation);
  ~Collector() { Stop(); }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  Status Start();
  void Stop() noexcept;
  // All that was sampled since the last call.
  RawProfile Take();

 private:
  class OwnGatherer final : public Gatherer {
   public:
    OwnGatherer(const AggregationPlan& plan, OwnProcess& process)
        : Gatherer(plan, process), process_(process) {}
    void AddModule(ModuleFile file, uint64_t /*process*/,
                   uint32_t /*image*/) override {
      process_.AddModule(std::move(file));
    }

   private:
    OwnProcess& process_;
  };

  void Run();
  Status OpenPerfEvents(std::unique_ptr<PerfEvents>* events) const;
  void Drain();

  SamplingPlan plan_;
  const SampleBuffer::Shape shape_;
  const std::unique_ptr<std::byte[]> memory_;  // Mostly never touched.
  const SampleBuffer buffer_;
  std::thread thread_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  bool is_stopping_ = false;
  std::optional<Status> perf_status_;  // Unset until the thread has tried.
  std::unique_ptr<ProcessSampler> sampler_;
  OwnProcess process_;
  OwnGatherer gatherer_;
  TimePoint taken_at_;
  Nanos cpu_time_taken_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILER_COLLECTOR_H_
