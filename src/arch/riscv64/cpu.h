// RV64, with or without compressed instructions.
#ifndef TICKWALK_ARCH_RISCV64_CPU_H_
#define TICKWALK_ARCH_RISCV64_CPU_H_

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::riscv64 {

struct Cpu : CpuDefaults {
  static constexpr unsigned kRegisterCount = 32;
  static constexpr unsigned kLink = 1;
  static constexpr unsigned kSp = 2;
  static constexpr unsigned kFp = 8;
  static constexpr unsigned kExceptionRegister = 10;
  static constexpr uintptr_t kCallAlignment = 16;

  // fp holds the caller's sp, and the frame record lies just below it.
  static constexpr UnwindRule FrameRecordRule(uintptr_t /*pc*/) {
    UnwindRule rule = LinkedFrameRule(8);
    rule.cfa_offset = 0;
    return rule;
  }
  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame);
  static bool FollowsCall(MemoryView& code, uintptr_t address);
  static uintptr_t FindPrologue(MemoryView& code, uintptr_t pc);
};

}  // namespace tickwalk::internal::riscv64

#endif  // TICKWALK_ARCH_RISCV64_CPU_H_
