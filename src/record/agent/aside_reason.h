// Where the agent could harm a process, or cannot work in it, it steps aside:
// it makes no more system calls, and the command samples from outside.
//
// A sandboxed process cannot reach the shared memory, so the agent says this in
// its own data. It makes one page there write-only, which /proc/PID/maps shows,
// and puts the reason in the byte before that page.
#ifndef TICKWALK_RECORD_AGENT_ASIDE_REASON_H_
#define TICKWALK_RECORD_AGENT_ASIDE_REASON_H_

#include <cstdint>

namespace tickwalk::internal {

enum class AsideReason : uint8_t {
  kNone,
  kNoVariables,
  kNotLoaded,
  kUnreachable,
  kNamespace,
  kSandbox,
  kNoClock,
  kSanitizer,
  kRuntime,
  kNeedsOneThread,
  kTimers,
  kTimersForbidden,
  kMemoryLimit,
  kFileSizeLimit,
  kFailure,
  kCount
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_ASIDE_REASON_H_
