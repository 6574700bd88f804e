#ifndef TICKWALK_UNWIND_WAITING_STACK_H_
#define TICKWALK_UNWIND_WAITING_STACK_H_

#include "platform/thread_wait.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_stack.h"

namespace tickwalk::internal {

// Walks a copy that starts at sp, when no other register but the pc is known.
// Not signal-safe.
void WalkFromStackPointer(const AddressSpace& space, const CopiedStack& copy,
                          uintptr_t pc, FrameKind* kinds,
                          const WalkOutput& output);

// Walks another thread of this process from its sp and pc alone. It reads only
// copies, so the thread may wake or exit meanwhile; the caller must then
// discard the result. It gives labels and the VM state, but no interpreted
// frames, since a runtime's hooks run only on their own thread. Not
// signal-safe.
void WalkWaitingStack(ThreadId thread, const ThreadWait& wait, FrameKind* kinds,
                      const WalkOutput& output) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_WAITING_STACK_H_
