#ifndef TICKWALK_UNWIND_SNAPSHOT_H_
#define TICKWALK_UNWIND_SNAPSHOT_H_

#include <span>

#include "base/memory_reader.h"
#include "unwind/rule_board.h"
#include "unwind/runtime_code.h"

namespace tickwalk::internal {

// A thread of another process, as it was at a tick.
struct Snapshot {
  RegisterFile registers;  // Any but the pc and sp may be unknown.
  CopiedStack stack = {};
  // The return addresses that the kernel found by frame pointers at the tick.
  std::span<const uint64_t> frame_chain = {};
  // Reads the process's memory as it is now.
  MemoryReader read_memory = {};
  // Whether the thread has stood still since the tick.
  bool is_still = false;
  RuntimeCode* runtime_code = nullptr;
  const PostedRules* posted_rules = nullptr;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_SNAPSHOT_H_
