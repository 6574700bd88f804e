// The memory that `tickwalk record` shares with every process that it profiles:
//
//   [ RecordingHeader | descriptions | samples | RuleBoard ]
//
// It is a file in memory that the command holds open. An agent reaches it
// through /proc and keeps only the mapping, which a forked child inherits. A
// program's command line and start-up modules, and any generated code, are
// described before the first sample that needs them.
#ifndef TICKWALK_RECORD_RECORDING_HEADER_H_
#define TICKWALK_RECORD_RECORDING_HEADER_H_

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "record/agent/recording_names.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "unwind/rule_board.h"

namespace tickwalk::internal {

// 0 if it cannot be told.
inline uint64_t PidNamespace() {
  struct stat status = {};
  return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

struct RecordingLayout {
  SampleBuffer::Shape descriptions;
  SampleBuffer::Shape samples;

  size_t bytes() const {
    return kHeaderSize + descriptions.bytes() + samples.bytes() +
           sizeof(RuleBoard);
  }
  RuleBoard& RulesIn(void* memory) const {
    return *ToPointer<RuleBoard>(ToAddress(memory) + bytes() -
                                 sizeof(RuleBoard));
  }
  SampleBuffer DescriptionsIn(void* memory) const {
    return {static_cast<std::byte*>(memory) + kHeaderSize, descriptions};
  }
  SampleBuffer SamplesIn(void* memory) const {
    return {
        static_cast<std::byte*>(memory) + kHeaderSize + descriptions.bytes(),
        samples};
  }

  static constexpr size_t kHeaderSize = 1024;
};

inline constexpr int kAsideReasonBits = 8;

struct RecordingHeader {
  // From the command, before the program starts.
  char version[16] = TICKWALK_VERSION;
  std::atomic<uint8_t> missed_narrow{0};  // Set by a 32-bit process.
  RecordingLayout layout;
  SamplingOptions options;
  uint64_t pid_namespace = 0;
  int32_t command = 0;       // Its process id.
  uint32_t fatal_calls = 0;  // Under the command's own seccomp filters.

  // An agent that needs the command to act at once adds 1 to `asked`, and waits
  // for `answered` to catch up. The command reads `asked` before a poll, and
  // copies it afterwards. Both wrap around.
  std::atomic<uint32_t> asked{0};
  std::atomic<uint32_t> answered{0};

  // From the agents.
  std::atomic<uint32_t> execs{0};
  // Each is 0, or a process id above the AsideReason of an agent that has just
  // stepped aside. The id is 0 if it is from another namespace.
  std::atomic<uint32_t> stepped_aside[16] = {};
  std::atomic<uint32_t> failures{0};
  char first_failure[400] = {};
};
static_assert(offsetof(RecordingHeader, missed_narrow) == kMissedNarrowOffset);
static_assert(sizeof(RecordingHeader) <= RecordingLayout::kHeaderSize);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_RECORDING_HEADER_H_
