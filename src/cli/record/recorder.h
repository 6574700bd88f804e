#ifndef TICKWALK_CLI_RECORD_RECORDER_H_
#define TICKWALK_CLI_RECORD_RECORDER_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cli/record/process_tree.h"
#include "cli/recording.h"
#include "profiler/gatherer.h"

namespace tickwalk::internal {

// The command's end of a recording: it makes the shared memory, and empties it
// into profiles.
class Recorder final : private Gatherer {
 public:
  Recorder(const SamplingPlan& sampling, const AggregationPlan& aggregation,
           ProcessTree& tree);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // Makes the memory, paused, and gives the variable that leads to it.
  Status Open(std::string* variable);
  void set_state(SampleBuffer::State state) const {
    samples().set_state(state);
  }

  // Starts the time that the next profile covers.
  void StartPeriod();
  void Drain();
  // Ends that time and starts the next. `exited` is the program, if it has.
  RawProfile TakePeriod(uint64_t exited, std::vector<std::string>* warnings);
  // For good.
  void Close();

 private:
  void AddSample(const SampleView& sample) override;
  void AddModule(ModuleFile file, uint64_t process, uint32_t image) override;
  void DrainStartUpModules();
  SampleBuffer samples() const { return layout_.SamplesIn(header_); }

  SamplingPlan plan_;
  const RecordingLayout layout_;
  ProcessTree& tree_;
  int file_ = -1;
  RecordingHeader* header_ = nullptr;
  std::unique_ptr<PerfEvents> perf_events_;
  std::set<uint32_t> sampled_images_;
  bool is_reading_start_up_ = false;
  bool has_warned_ = false;
  TimePoint next_sweep_;
  TimePoint period_start_;
  Nanos cpu_time_before_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_RECORDER_H_
