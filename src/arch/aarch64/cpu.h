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
  // Pointer authentication signs the bits above the address, and only the CPU
  // knows how many the kernel leaves for that.
  static uintptr_t StripReturnAddress(uintptr_t value) {
#if defined(__aarch64__)
    // xpaclri, spelled so that older CPUs and assemblers take it as a no-op.
    register uintptr_t link __asm__("x30") = value;
    __asm__("hint #7" : "+r"(link));
    return link;
#else  // Only tests decode this CPU's code on another.
    return value;
#endif
  }
  static bool IsFiberExit(MemoryView& code, uintptr_t address) {
    // ret; then, at the address: mov x0, #0; bl _exit
    static constexpr uint8_t kCode[] = {0xc0, 0x03, 0x5f, 0xd6,
                                        0x00, 0x00, 0x80, 0xd2};
    return code.Holds(address - 4, kCode) && FollowsCall(code, address + 8);
  }
  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame);
  static bool FollowsCall(MemoryView& code, uintptr_t address);
};

}  // namespace tickwalk::internal::aarch64

#endif  // TICKWALK_ARCH_AARCH64_CPU_H_
