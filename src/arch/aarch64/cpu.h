#ifndef TICKWALK_ARCH_AARCH64_CPU_H_
#define TICKWALK_ARCH_AARCH64_CPU_H_

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::aarch64 {

struct Cpu : CpuDefaults {
  static constexpr unsigned kRegisterCount = 32;  // x0 to x30, sp.
  static constexpr unsigned kFp = 29;
  static constexpr unsigned kLink = 30;
  static constexpr unsigned kSp = 31;
  static constexpr uintptr_t kCallAlignment = 16;

  // GCC puts the record at the bottom of the frame, so the sp that this gives
  // is only a lower bound. That is enough to go on by frame pointers.
  static constexpr UnwindRule FrameRecordRule(uintptr_t /*pc*/) {
    return LinkedFrameRule(8);
  }
  // Pointer authentication signs the bits above the address.
  static constexpr uintptr_t StripReturnAddress(uintptr_t value) {
    return value & static_cast<uintptr_t>((uint64_t{1} << 48) - 1);
  }
  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame);
  static bool FollowsCall(MemoryView& code, uintptr_t address);
};

}  // namespace tickwalk::internal::aarch64

#endif  // TICKWALK_ARCH_AARCH64_CPU_H_
