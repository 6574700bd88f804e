#ifndef TICKWALK_ARCH_X64_CPU_H_
#define TICKWALK_ARCH_X64_CPU_H_

#include "arch/cpu_defaults.h"
#include "arch/x64/pdata.h"
#include "arch/x64/saved_sp.h"
#include "arch/x86/instructions.h"
#include "base/compiler.h"

namespace tickwalk::internal::x64 {

struct Cpu : CpuDefaults {
  // rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, the return address.
  static constexpr unsigned kRegisterCount = 17;
  static constexpr unsigned kFp = 6;
  static constexpr unsigned kSp = 7;
  static constexpr uintptr_t kRedZone = 128;
  static constexpr uintptr_t kCallAlignment = 16;

  static constexpr UnwindRule FrameRecordRule(uintptr_t /*pc*/) {
    return LinkedFrameRule(8);
  }
  static Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
    return x86::Step(code, pc, frame, true);
  }
  static bool FollowsCall(MemoryView& code, uintptr_t address) {
    return x86::FollowsCall(code, address, true);
  }
  static bool IsFiberExit(MemoryView& code, uintptr_t address) {
    // jmp rbx; then, at the address: [endbr64;] xor rdi, rdi; call _exit
    static constexpr uint8_t kPlain[] = {0xff, 0xe3, 0x48, 0x31, 0xff, 0xe8};
    static constexpr uint8_t kMarked[] = {0xff, 0xe3, 0xf3, 0x0f, 0x1e,
                                          0xfa, 0x48, 0x31, 0xff, 0xe8};
    return code.Holds(address - 2, kPlain) || code.Holds(address - 2, kMarked);
  }
  static std::optional<SavedSpRule> FindSavedSp(MemoryView& code,
                                                uintptr_t pc) {
    return x64::FindSavedSp(code, pc);
  }
  static std::optional<UnwindRule> ReadOwnTable(const OwnTable& table,
                                                uintptr_t pc,
                                                bool interrupted) {
    return ReadPdata(table, pc, interrupted);
  }
  static uint64_t ReadCounter() { return TICKWALK_RDTSC(); }
};

}  // namespace tickwalk::internal::x64

#endif  // TICKWALK_ARCH_X64_CPU_H_
