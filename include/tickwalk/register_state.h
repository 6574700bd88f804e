#ifndef TICKWALK_REGISTER_STATE_H_
#define TICKWALK_REGISTER_STATE_H_

#include "tickwalk/export.h"

namespace tickwalk {

// Where a walk starts. Plain data: signal-safe, and thread-safe while only
// read.
struct RegisterState {
  void* pc = nullptr;
  void* sp = nullptr;
  void* fp = nullptr;
  void* lr = nullptr;  // Null on CPUs that have no link register.
  // The native context, if any; it must outlive the walk. A few frames, such as
  // lazy binding's, can only be unwound with the other registers in it. It is
  // ignored unless its pc and sp are those above.
  const void* context = nullptr;
};

// Reads a `ucontext_t*`, the third argument of an SA_SIGINFO handler, or a
// Windows `CONTEXT*`. Null gives null registers. Signal-safe and thread-safe.
TICKWALK_API RegisterState
RegisterStateFromContext(const void* context) noexcept;

}  // namespace tickwalk

#endif  // TICKWALK_REGISTER_STATE_H_
