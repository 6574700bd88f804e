// libunwind as an unwinder. It is loaded on request and privately, because
// linking it can change which library throws the host's exceptions.
#ifndef TICKWALK_UNWIND_LIBUNWIND_WALK_H_
#define TICKWALK_UNWIND_LIBUNWIND_WALK_H_

#include <cstddef>

#include "tickwalk/register_state.h"
#include "tickwalk/stack_sample.h"

namespace tickwalk::internal {

Status LoadLibunwind();
// Has libunwind set up its state for this thread, if it is loaded.
void WarmUpLibunwind() noexcept;
// Writes the frames after the first, and adds them to `info`. As signal-safe as
// libunwind is.
void WalkWithLibunwind(const void* context, void** frames, FrameKind* kinds,
                       size_t limit, SampleInfo* info) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_LIBUNWIND_WALK_H_
