// The usual walk, whole, in one short piece of code: a registered thread on its
// own stack, with no runtime, through modules that are never unloaded. A tick
// finds all code cold, so its cost is mostly the amount of code that runs.
#ifndef TICKWALK_UNWIND_QUICK_WALK_H_
#define TICKWALK_UNWIND_QUICK_WALK_H_

#include <cstddef>

#include "base/thread_record.h"
#include "tickwalk/stack_sample.h"

namespace tickwalk::internal {

// Gives what the Walker would, or returns false if anything is unusual. It may
// have written to `frames` by then. Signal-safe.
bool WalkQuickly(const RegisterState& registers, ThreadRecord* thread,
                 const WalkOptions& options, void** frames, size_t limit,
                 SampleInfo& info) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_QUICK_WALK_H_
