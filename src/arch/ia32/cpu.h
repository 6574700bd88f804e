#ifndef TICKWALK_ARCH_IA32_CPU_H_
#define TICKWALK_ARCH_IA32_CPU_H_

#include "arch/cpu_defaults.h"
#include "arch/x86/instructions.h"

namespace tickwalk::internal::ia32 {

struct Cpu : CpuDefaults {
  // eax, ecx, edx, ebx, esp, ebp, esi, edi, the return address.
  static constexpr unsigned kRegisterCount = 9;
  static constexpr unsigned kSp = 4;
  static constexpr unsigned kFp = 5;
  static constexpr uintptr_t kCallAlignment = 4;

  static constexpr UnwindRule FrameRecordRule(uintptr_t /*pc*/) {
    return LinkedFrameRule(4);
  }
  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
    return x86::Step(code, pc, frame, false);
  }
  static bool FollowsCall(MemoryView& code, uintptr_t address) {
    return x86::FollowsCall(code, address, false);
  }
};

}  // namespace tickwalk::internal::ia32

#endif  // TICKWALK_ARCH_IA32_CPU_H_
