#ifndef TICKWALK_SESSION_SESSION_H_
#define TICKWALK_SESSION_SESSION_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sampling/tick_driver.h"
#include "session/aggregator.h"
#include "session/unsampled_time.h"

namespace tickwalk::internal {

// Checks the options that Profiler and the command share.
Status MakePlans(const ProfilerOptions& options, SamplingPlan* sampling,
                 AggregationPlan* aggregation);

// The reading side of sampling, behind both Profiler and `record`. It empties
// a buffer into profiles, each for one period of time. One thread calls it at a
// time.
class Session final : private SampleSink {
 public:
  Session(const SamplingPlan& plan, const AggregationPlan& aggregation,
          const SampleBuffer& buffer, Target& target)
      : plan_(plan),
        buffer_(buffer),
        target_(target),
        aggregator_(aggregation, target) {}

  // The sampled side has the last word on the signal and the source.
  SamplingPlan& plan() { return plan_; }
  // How often to call Poll. Waking a thread costs more than many samples do.
  Nanos poll_interval() const;

  // These three are for one thread alone, which owns the source's descriptors.
  // Opening fails only if the user chose the source.
  Status OpenSource(bool is_in_host);
  void Poll();
  void CloseSource() { attacher_.reset(); }
  void NoteActive(uint64_t process, ThreadId thread, uint32_t image) {
    if (attacher_ && target_.TakesTicks(process))
      attacher_->NoteActive(process, thread, image);
  }

  void StopTicksOf(uint64_t process) {
    if (attacher_) attacher_->Forget(process);
  }

  // From now on, missed CPU time goes into the profile, under a frame that says
  // so.
  void ChargeUnsampledTime();

  // For a sample that came by another way than the buffer.
  Aggregator& aggregator() { return aggregator_; }

  // `cpu_time` is all that the target has used so far.
  void StartPeriod(Nanos cpu_time);
  // Ends the period and starts the next. If it throws, the samples are kept.
  RawProfile TakePeriod(Nanos cpu_time);
  // A copy of the period so far, which goes on.
  RawProfile PeekPeriod(Nanos cpu_time);

 private:
  void Drain();
  void NoteEnd(const ThreadNews& thread);
  void AddUnsampledTime(Nanos used, std::vector<std::string>* warnings);
  RawProfile MakeProfile(Nanos cpu_time, TimePoint end, bool is_copy);
  void DescribeWallClock(std::string* source,
                         std::vector<std::string>* warnings) const;
  void AddSample(const SampleView& sample) override;
  void AddLost(uint64_t samples, Nanos weight) override {
    aggregator_.AddLost(samples, weight);
  }
  void AddThread(const ThreadNews& news) override;
  void AddModule(ModuleFile file, uint64_t process,
                 uint32_t /*image*/) override {
    target_.AddLibrary(std::move(file), process);
  }

  SamplingPlan plan_;
  const SampleBuffer buffer_;
  Target& target_;
  Aggregator aggregator_;
  // Threads that have just ended. Their earlier samples may be in other rings,
  // and so be read later in that round or in the next.
  std::vector<ThreadNews> ended_;
  std::optional<UnsampledTime> unsampled_;
  std::unique_ptr<TickAttacher> attacher_;
  bool has_attached_ = false;
  TimePoint last_run_ = Clock::now();  // Of any thread, on a CPU.
  bool has_hidden_waits_ = false;
  TimePoint period_start_;
  Nanos cpu_time_before_{};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_SESSION_H_
