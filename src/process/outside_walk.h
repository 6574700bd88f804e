#ifndef TICKWALK_PROCESS_OUTSIDE_WALK_H_
#define TICKWALK_PROCESS_OUTSIDE_WALK_H_

#include <span>
#include <string>
#include <vector>

#include "process/memory_image.h"
#include "process/process_code.h"
#include "session/process_table.h"
#include "unwind/snapshot.h"

namespace tickwalk::internal {

struct WalkedStack {
  std::vector<void*> frames;
  std::vector<FrameKind> kinds;
  std::vector<FramePlace> places;  // Only if the process has a guest.
  WalkEnd end = WalkEnd::kNoRule;
  size_t bytes_used = 0;  // Of the stack, up to its last frame.
  std::shared_ptr<const Program> program;  // That it was walked in.
  std::string labels;                      // As in SampleLabels.
  std::string guest_frames;
};

// Walks another process's stacks, by native unwind tables and by guests' own,
// in any order. Nothing in a snapshot is trusted.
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
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_OUTSIDE_WALK_H_
