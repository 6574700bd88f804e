#ifndef TICKWALK_RECORD_OUTSIDE_OUTSIDE_WALK_H_
#define TICKWALK_RECORD_OUTSIDE_OUTSIDE_WALK_H_

#include <map>
#include <span>
#include <string>
#include <vector>

#include "record/outside/memory_image.h"
#include "record/outside/process_code.h"

namespace tickwalk::internal {

struct WalkedStack {
  std::vector<void*> frames;
  std::vector<FrameKind> kinds;
  std::vector<FramePlace> places;  // Only if the process has a guest.
  WalkEnd end = WalkEnd::kNoRule;
  size_t bytes_used = 0;  // Of the stack, up to its last frame.
  uint32_t image = 0;
  std::string labels;  // As in SampleLabels.
  std::string guest_frames;
};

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
  RuntimeCode* runtime_code = nullptr;  // Only if it has.
  const PostedRules* posted_rules = nullptr;
};

// Walks native frames and Go's, in any order. Nothing in a snapshot is trusted.
class OutsideWalker {
 public:
  OutsideWalker(size_t max_frames, bool use_tables)
      : use_tables_(use_tables),
        frames_(max_frames),
        kinds_(max_frames),
        places_(max_frames) {}

  WalkedStack Walk(ProcessCode& code, const Snapshot& snapshot);
  // For a thread that stands still. Copies as much of its stack as is needed,
  // with `read_memory`.
  WalkedStack CopyAndWalk(ProcessCode& code, Snapshot snapshot);

 private:
  class Pass;

  const bool use_tables_;
  std::vector<void*> frames_;
  std::vector<FrameKind> kinds_;
  std::vector<FramePlace> places_;
  // The Go callers that a C function was last seen to have, by that function
  // and the frame pointer on the goroutine's stack.
  std::map<std::pair<void*, uintptr_t>, std::vector<uintptr_t>> cgo_callers_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_OUTSIDE_OUTSIDE_WALK_H_
