#ifndef TICKWALK_RECORD_AGENT_SOURCE_H_
#define TICKWALK_RECORD_AGENT_SOURCE_H_

#include "outside/outside_source.h"
#include "record/agent_presence.h"
#include "record/recording_memory.h"
#include "session/ring_source.h"

namespace tickwalk::internal {

// The samples that agents take in a launched program and its descendants. It
// passes each process that has no agent to the source outside. Nothing else
// knows which have.
class AgentSource final : public Source, private EventSink {
 public:
  // With `why_no_agent`, every process is passed on.
  AgentSource(const SamplingPlan& plan, RecordingMemory& memory,
              AsideReason why_no_agent, OtherProcesses& processes,
              OutsideSource& outside, EventSink& sink);

  ~AgentSource() override { outside_.LeaveAlone(nullptr); }

  RingSource& ring() { return ring_; }
  // For the child that is about to run `program`.
  void Follow(uint64_t process, const std::string& program);

  TimePoint Poll() override;
  void Flush() override;
  void SetSampling(bool is_on) override { ring_.SetSampling(is_on); }
  void Close() override;
  std::string Describe(std::vector<std::string>* warnings) override {
    return has_agent_started_ ? ring_.Describe(warnings) : "";
  }

 private:
  void Add(const Event& event) override;
  void ReadDescriptions();
  AgentPresence& PresenceOf(uint64_t process);
  bool HasAgent(uint64_t process);
  void PassOn(uint64_t process, const Absence& absence,
              const std::optional<std::string>& program = {});

  RecordingMemory& memory_;
  const AgentPresence::Setup setup_;
  OtherProcesses& processes_;
  OutsideSource& outside_;
  EventSink& sink_;
  RingSource ring_;
  std::optional<Descendants> descendants_;
  std::vector<TicksRequested> starts_;  // Of processes, since the last poll.
  bool has_agent_started_ = false;      // In any process, ever.
  TimePoint next_release_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_SOURCE_H_
