#include <ucontext.h>

#include <cstddef>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const mcontext_t& r = static_cast<const ucontext_t*>(context)->uc_mcontext;
  SetRegisters(registers, WithThumbBit(Field(r.arm_pc), Field(r.arm_cpsr)),
               r.arm_r0, r.arm_r1, r.arm_r2, r.arm_r3, r.arm_r4, r.arm_r5,
               r.arm_r6, r.arm_r7, r.arm_r8, r.arm_r9, r.arm_r10, r.arm_fp,
               r.arm_ip, r.arm_sp, r.arm_lr);
}

size_t ContextSize() noexcept {
  return offsetof(ucontext_t, uc_mcontext) + sizeof(mcontext_t);
}

std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept {
  struct Variant {
    uint8_t call;  // __NR_sigreturn, __NR_rt_sigreturn
    uint32_t context_offset;
  };
  const uintptr_t at = pc & ~Cpu::kModeBits;
  for (const auto [call, offset] : {Variant{119, 0}, Variant{173, 128}}) {
    // mov r7, call; svc
    const uint8_t a32[] = {call, 0x70, 0xa0, 0xe3};
    const uint8_t narrow[] = {call, 0x27, 0x00, 0xdf};
    const uint8_t wide[] = {0x4f, 0xf0, call, 0x07, 0x00, 0xdf};
    const auto is_a32_at = [&](uintptr_t start) {
      return code.Holds(start, a32) && code.Read<uint8_t>(start + 7) == 0xef;
    };
    if (at == pc ? is_a32_at(at) || is_a32_at(at - 4)
                 : code.Holds(at, narrow) || code.Holds(at - 2, narrow) ||
                       code.Holds(at, wide) || code.Holds(at - 4, wide)) {
      return SignalFrameLayout{offset};
    }
  }
  return std::nullopt;
}

}  // namespace tickwalk::internal
