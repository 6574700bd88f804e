// The rule cache's fast path in front of the Walker. It serves the usual walk:
// a registered thread on its own stack, through permanent modules. Between
// ticks the CPU's caches lose the walker's code, so the cost of a walk is
// mostly the amount of code that runs.
#ifndef TICKWALK_UNWIND_CACHED_WALK_H_
#define TICKWALK_UNWIND_CACHED_WALK_H_

#include <cstddef>

#include "base/thread_record.h"
#include "tickwalk/stack_sample.h"

namespace tickwalk::internal {

// Follows cached rules, and learns missing ones if they are plain. It
// gives what the Walker would, or returns false at anything unusual. It may
// have written to `frames` by then. Signal-safe.
bool WalkByCache(const RegisterState& registers, ThreadRecord& thread,
                 void** frames, size_t limit, SampleInfo& info) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_CACHED_WALK_H_
