#ifndef TICKWALK_RECORD_RECORDING_MEMORY_H_
#define TICKWALK_RECORD_RECORDING_MEMORY_H_

#include <string>
#include <vector>

#include "platform/posix/descriptor.h"
#include "record/agent/aside_reason.h"
#include "record/recording_header.h"

namespace tickwalk::internal {

// The command's end of the memory that it shares with the agents.
class RecordingMemory {
 public:
  RecordingMemory() = default;
  ~RecordingMemory();
  RecordingMemory(const RecordingMemory&) = delete;
  RecordingMemory& operator=(const RecordingMemory&) = delete;

  // Makes the memory, paused, and gives the variable that leads to it. That
  // stays empty if the limit on file size is too low for the memory to be
  // shared.
  Status Open(const SamplingOptions& plan, std::string* variable);
  RuleBoard& rules() const { return layout_.RulesIn(header_); }
  SampleBuffer samples() const { return layout_.SamplesIn(header_); }
  SampleBuffer descriptions() const { return layout_.DescriptionsIn(header_); }

  // Whether any process still has the memory mapped.
  bool IsInUse() const;
  // As /proc/PID/maps shows it, after a prefix.
  const std::string& name() const { return name_; }

  // Call these before and after a poll, to let the agents go on that wait.
  uint32_t asked() const { return header_->asked.load(); }
  void Answer(uint32_t asked) const;

  struct SteppedAside {
    uint64_t process;  // 0 if it is not known.
    AsideReason reason;
  };
  std::vector<SteppedAside> TakeSteppedAside() const;
  void TakeWarnings(std::vector<std::string>* warnings);

 private:
  RecordingLayout layout_;  // A copy that the program cannot overwrite.
  std::string name_;
  Descriptor file_;
  RecordingHeader* header_ = nullptr;
  bool has_warned_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_RECORDING_MEMORY_H_
