#ifndef TICKWALK_RECORD_OUTSIDE_OUTSIDE_SAMPLER_H_
#define TICKWALK_RECORD_OUTSIDE_OUTSIDE_SAMPLER_H_

#include <map>
#include <memory>
#include <optional>

#include "record/outside/descendants.h"
#include "record/outside/outside_source.h"

namespace tickwalk::internal {

// Samples a process and its descendants with no code in them: by perf events,
// or else by ptrace. One thread uses it.
class OutsideSampler {
 public:
  // With `has_agents`, it takes only those programs that no agent can serve.
  OutsideSampler(const SamplingPlan& plan, bool has_agents,
                 bool wants_kernel_frames, ProcessTree& tree,
                 Aggregator& aggregator)
      : plan_(plan),
        has_agents_(has_agents),
        wants_kernel_frames_(wants_kernel_frames),
        tasks_(plan, has_agents, tree, aggregator) {}

  // Says what is in the way, if the process cannot be sampled.
  Status Follow(uint64_t process);
  void SetSampling(bool is_on);
  // Returns when it should be called again.
  TimePoint Poll();
  // Charges all time up to now.
  void Flush();
  // Lets go of every thread, and ends the events.
  void Close();

  bool has_written() const { return tasks_.has_written(); }
  // Says in the profile how the samples were taken, and what went wrong.
  void Describe(ProfileData& data);

 private:
  Status Attach(uint64_t process);
  Status AttachByPtrace(uint64_t process);
  void AttachDescendants();
  bool RunsAProgramForOutside(uint64_t process);

  const SamplingPlan plan_;
  const bool has_agents_;
  const bool wants_kernel_frames_;
  OutsideTasks tasks_;
  std::unique_ptr<OutsideSource> source_;  // Opened for the first process.
  std::string description_;
  std::optional<Descendants> descendants_;
  std::set<uint64_t> refused_;
  // Whether a program needs sampling from outside, by its file's identity.
  std::map<std::tuple<uint64_t, uint64_t, int64_t>, bool> programs_;
  bool is_sampling_ = false;
  TimePoint next_search_;
  TimePoint next_waits_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_OUTSIDE_SAMPLER_H_
