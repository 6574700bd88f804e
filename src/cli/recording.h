// The memory that `tickwalk record` shares with every process that it profiles:
//
//   [ RecordingHeader | buffer of start-up modules | buffer of samples ]
//
// It is a file in memory that the command holds open. An agent reaches it
// through /proc and keeps only the mapping, which a forked child inherits. An
// image's modules are all written before its first sample.
#ifndef TICKWALK_CLI_RECORDING_H_
#define TICKWALK_CLI_RECORDING_H_

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"

namespace tickwalk::internal {

// Its value is the path under /proc, a space, and what that link must read as:
// once the command is gone, the path may be another process's.
inline constexpr char kRecordingVariable[] = "TICKWALK_RECORDING";

// 0 if it cannot be told.
inline uint64_t PidNamespace() {
  struct stat status = {};
  return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

struct RecordingLayout {
  SampleBuffer::Shape modules;
  SampleBuffer::Shape samples;

  size_t bytes() const {
    return kHeaderSize + modules.bytes() + samples.bytes();
  }
  SampleBuffer ModulesIn(void* memory) const {
    return {static_cast<std::byte*>(memory) + kHeaderSize, modules};
  }
  SampleBuffer SamplesIn(void* memory) const {
    return {static_cast<std::byte*>(memory) + kHeaderSize + modules.bytes(),
            samples};
  }

  static constexpr size_t kHeaderSize = 1024;
};

struct RecordingHeader {
  // From the command, before the program starts.
  char version[16] = TICKWALK_VERSION;
  RecordingLayout layout;
  SamplingPlan plan;
  uint64_t pid_namespace = 0;

  // From the agents.
  std::atomic<uint32_t> images{0};
  std::atomic<uint32_t> uses_sender{0};
  std::atomic<uint32_t> failures{0};
  char first_failure[400] = {};
};
static_assert(sizeof(RecordingHeader) <= RecordingLayout::kHeaderSize);

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORDING_H_
