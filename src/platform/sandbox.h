#ifndef TICKWALK_PLATFORM_SANDBOX_H_
#define TICKWALK_PLATFORM_SANDBOX_H_

#include "base/compiler.h"

namespace tickwalk::internal {

// Learns which system calls would kill this process, so that tickwalk avoids
// them. Call it before sampling starts. Sandboxes often forbid perf events, so
// those are tried only if they are wanted by name, and are otherwise avoided.
// Thread-safe, not signal-safe.
TICKWALK_CORE_PRIVATE void CheckSandbox(bool wants_perf_events);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_SANDBOX_H_
