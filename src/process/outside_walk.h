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
  // For a stack whose thread may have run between its tick and its walk.
  void MarkGuestFramesMissing(const ProcessCode& code);

  std::vector<void*> frames;
  std::vector<FrameKind> kinds;
  std::vector<void*> kernel_frames;  // Those inside the first frame.
  std::vector<FramePlace> places;    // Only if the process has a guest.
  WalkEnd end = WalkEnd::kNoRule;
  size_t bytes_used = 0;  // Of the stack, up to its last frame.
  std::shared_ptr<const Program> program;  // That it was walked in.
  std::string labels;                      // As in SampleLabels.
  std::string guest_frames;
  bool lacks_guest_frames = false;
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

  // If the thread stands still, its guests' frames are read too, and as much
  // more of its stack as is needed. Otherwise those are marked as missing.
  WalkedStack Walk(ProcessCode& code, ThreadId thread, Snapshot snapshot);

  // After a walk with guests: whether the live stack still begins as this copy.
  bool HasSameTop(const CopiedStack& copy, size_t bytes_used);

 private:
  class Pass;

  const bool use_tables_;
  std::vector<void*> frames_;
  std::vector<FrameKind> kinds_;
  std::vector<FramePlace> places_;
  std::string guest_room_;
  PageCopies pages_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_OUTSIDE_WALK_H_
