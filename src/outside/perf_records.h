#ifndef TICKWALK_OUTSIDE_PERF_RECORDS_H_
#define TICKWALK_OUTSIDE_PERF_RECORDS_H_

#include <linux/perf_event.h>

#include <optional>
#include <span>
#include <string_view>

#include "arch/native.h"
#include "base/clock.h"
#include "process/proc_files.h"
#include "unwind/snapshot.h"

// The records that the kernel writes for the command's perf events. Each parser
// takes a whole record, aligned as in the ring. Any bytes are safe input.
namespace tickwalk::internal {

inline constexpr uint64_t kRecordIdentity = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
inline constexpr uint64_t kSampleContent =
    kRecordIdentity | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
    PERF_SAMPLE_STACK_USER;

// What every record has.
struct RecordHead {
  bool is_in_kernel() const {
    return (flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  }

  uint32_t type = 0;
  uint16_t flags = 0;
  uint32_t process = 0;
  uint32_t thread = 0;
  TimePoint time;
};
RecordHead ParseHead(std::string_view record);

struct PerfSample {
  // Only for one that has registers.
  Snapshot ToSnapshot() const;

  std::span<const uint64_t> kernel_frames;
  std::span<const uint64_t> frame_chain;  // As in a Snapshot.
  // Unset for a thread of another word size, or one of the kernel's own.
  std::optional<RegisterFile> registers;
  bool has_other_word_size = false;
  std::string_view stack;  // From sp.
  bool fills_its_room = false;
};
PerfSample ParseSample(std::string_view record);

CodeMapping ParseMapping(std::string_view record);

// For a fork, an exit or a new name.
struct TaskRecord {
  uint32_t process = 0;
  uint32_t thread = 0;
  uint32_t parent = 0;    // The process that forked.
  std::string_view name;  // The new one.
};
TaskRecord ParseTask(std::string_view record);

// How many records found no room.
uint64_t ParseLoss(std::string_view record);

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_PERF_RECORDS_H_
