#ifndef TICKWALK_UNWIND_STACK_COPY_H_
#define TICKWALK_UNWIND_STACK_COPY_H_

#include <functional>

#include "base/memory_reader.h"
#include "tickwalk/stack_sample.h"
#include "unwind/stack_reader.h"

namespace tickwalk::internal {

// Calls `walk` with a short copy of the stack at `sp`. While the walk fails for
// lack of what lies beyond, it calls again with a longer one, of up to 8 MiB.
// Not signal-safe. Throws std::bad_alloc.
void WalkGrowingCopies(uintptr_t sp, const MemoryReader& read,
                       const std::function<WalkEnd(const CopiedStack&)>& walk);

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_STACK_COPY_H_
