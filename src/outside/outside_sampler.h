#ifndef TICKWALK_OUTSIDE_OUTSIDE_SAMPLER_H_
#define TICKWALK_OUTSIDE_OUTSIDE_SAMPLER_H_

#include <memory>
#include <optional>

#include "outside/outside_source.h"
#include "process/descendants.h"
#include "record/agent_presence.h"

namespace tickwalk::internal {

// Samples a process and its descendants with no code in them: by perf events,
// or else by ptrace. One thread uses it.
class OutsideSampler {
 public:
  // With `agents`, it takes only the processes that no agent samples.
  OutsideSampler(const SamplingPlan& plan, AgentPresence* agents,
                 bool wants_kernel_frames, ProcessTree& tree,
                 Aggregator& aggregator)
      : plan_(plan),
        agents_(agents),
        wants_kernel_frames_(wants_kernel_frames),
        tasks_(plan, tree, aggregator) {}

  // Says what is in the way, if the process cannot be sampled.
  Status Follow(uint64_t process);
  // Samples one process that has no agent, or warns of why it cannot.
  void TakeOver(uint64_t process, const Absence& absence);
  // Has the next poll look for descendants, however recent the last look was.
  void SearchSoon() { next_search_ = {}; }
  // The processes that it has taken over since the last call.
  std::vector<uint64_t> TakeTakenOver() {
    return std::exchange(taken_over_, {});
  }
  void SetSampling(bool is_on);
  // Returns when it should be called again.
  TimePoint Poll();
  // Charges all time up to now.
  void Flush();
  // Lets go of every thread, and ends the events.
  void Close();

  // Says in the profile how the samples were taken, and what went wrong.
  void Describe(ProfileData& data);

 private:
  Status Attach(uint64_t process, bool may_stop_threads = true);
  Status AttachByPtrace(uint64_t process);
  void AttachDescendants();
  void AttachDropped();

  const SamplingPlan plan_;
  AgentPresence* const agents_;
  const bool wants_kernel_frames_;
  OutsideTasks tasks_;
  std::unique_ptr<OutsideSource> source_;  // Opened for the first process.
  std::string description_;
  std::optional<Descendants> descendants_;
  std::set<uint64_t> refused_;
  std::vector<uint64_t> taken_over_;
  std::set<std::string> explained_;  // The causes that have had a warning.
  bool is_sampling_ = false;
  TimePoint next_search_;
  Nanos last_search_cost_{};
  TimePoint next_waits_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_SAMPLER_H_
