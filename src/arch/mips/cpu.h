// MIPS32 and MIPS64, up to release 5. The instructions say which width they
// are.
#ifndef TICKWALK_ARCH_MIPS_CPU_H_
#define TICKWALK_ARCH_MIPS_CPU_H_

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::mips {

// The frame pointer here is no linked list, so there is no frame record.
struct Cpu : CpuDefaults {
  static constexpr unsigned kRegisterCount = 32;
  static constexpr unsigned kSp = 29;
  static constexpr unsigned kFp = 30;
  static constexpr unsigned kLink = 31;
  static constexpr unsigned kExceptionRegister = 4;
  static constexpr uintptr_t kCallAlignment = 8;

  // Takes a branch and its delay slot as one instruction, as a signal does.
  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame);
  static bool FollowsCall(MemoryView& code, uintptr_t address);
  static uintptr_t FindPrologue(MemoryView& code, uintptr_t pc);
};

}  // namespace tickwalk::internal::mips

#endif  // TICKWALK_ARCH_MIPS_CPU_H_
