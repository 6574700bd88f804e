#ifndef TICKWALK_ARCH_UNKNOWN_CPU_H_
#define TICKWALK_ARCH_UNKNOWN_CPU_H_

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::unknown {

// Lets a host build for a CPU that tickwalk cannot sample.
struct Cpu : CpuDefaults {
  static constexpr unsigned kRegisterCount = 3;
  static constexpr unsigned kSp = 0;
  static constexpr unsigned kFp = 1;
  static constexpr uintptr_t kCallAlignment = 4;

  static Flow Step(MemoryView& /*code*/, uintptr_t /*pc*/,
                   FrameTracker& /*frame*/) {
    return {};
  }
  static bool FollowsCall(MemoryView& /*code*/, uintptr_t /*address*/) {
    return false;
  }
};

}  // namespace tickwalk::internal::unknown

#endif  // TICKWALK_ARCH_UNKNOWN_CPU_H_
