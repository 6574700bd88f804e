#ifndef TICKWALK_RECORD_RECORDING_MEMORY_H_
#define TICKWALK_RECORD_RECORDING_MEMORY_H_

#include <string>
#include <vector>

#include "platform/posix/descriptor.h"
#include "record/recording_header.h"

namespace tickwalk::internal {

// The command's end of the memory that it shares with the agents.
class RecordingMemory {
 public:
  RecordingMemory() = default;
  ~RecordingMemory();
  RecordingMemory(const RecordingMemory&) = delete;
  RecordingMemory& operator=(const RecordingMemory&) = delete;

  // Makes the memory, paused, and gives the variable that leads to it.
  Status Open(const SamplingPlan& plan, std::string* variable);
  RuleBoard& rules() const { return layout_.RulesIn(header_); }
  SampleBuffer samples() const { return layout_.SamplesIn(header_); }
  SampleBuffer descriptions() const { return layout_.DescriptionsIn(header_); }

  // Whether any process still has the memory mapped.
  bool IsInUse() const;
  // `planned`, unless a process could not use that.
  TickSource SourceInUse(TickSource planned) const;
  void TakeWarnings(bool expects_an_agent, std::vector<std::string>* warnings);

 private:
  RecordingLayout layout_;  // A copy that the program cannot overwrite.
  Descriptor file_;
  RecordingHeader* header_ = nullptr;
  bool has_warned_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_RECORDING_MEMORY_H_
