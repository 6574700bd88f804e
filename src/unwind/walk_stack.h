#ifndef TICKWALK_UNWIND_WALK_STACK_H_
#define TICKWALK_UNWIND_WALK_STACK_H_

#include <cstddef>

#include "base/thread_record.h"
#include "tickwalk/stack_sample.h"
#include "unwind/rule_finder.h"

namespace tickwalk::internal {

struct WalkOutput {
  void** frames;
  size_t frames_limit;
  SampleInfo& info;
  LibraryList& libraries;
  void** top_of_stack = nullptr;  // These are filled in if set.
  SampleLabels* labels = nullptr;
  FramePlace* places = nullptr;  // One for each frame. It is slower.
};

// GetStackSample for any live thread, with all that a tick can tell. `thread`
// is that thread's record, or null. Signal-safe.
bool WalkStack(const RegisterState& registers, ThreadRecord* thread,
               const WalkOptions& options, const WalkOutput& output) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_WALK_STACK_H_
