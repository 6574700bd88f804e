#ifndef TICKWALK_UNWIND_WALK_STACK_H_
#define TICKWALK_UNWIND_WALK_STACK_H_

#include <cstddef>

#include "base/thread_record.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

struct WalkOutput {
  void** frames;
  size_t frames_limit;
  SampleInfo& info;
  LibraryMarks& libraries;
  void** top_of_stack = nullptr;  // These two are filled in if set.
  SampleLabels* labels = nullptr;
};

// GetStackSample for any thread, with all that it can tell. Signal-safe.
bool WalkStack(const RegisterState& registers, ThreadRecord* thread,
               const WalkOptions& options, const WalkOutput& output) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_WALK_STACK_H_
