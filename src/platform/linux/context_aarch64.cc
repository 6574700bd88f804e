#include <ucontext.h>

#include <cstddef>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const mcontext_t& saved =
      static_cast<const ucontext_t*>(context)->uc_mcontext;
  SetRegisterArray(registers, Field(saved.pc), saved.regs, 31);
  registers->Set(Cpu::kSp, Field(saved.sp));
}

size_t ContextSize() noexcept {
  return offsetof(ucontext_t, uc_mcontext.pstate);
}

std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept {
  // mov x8, __NR_rt_sigreturn; svc 0. A siginfo comes first.
  static constexpr uint8_t kCode[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};
  if (code.Holds(pc, kCode) || code.Holds(pc - 4, kCode))
    return SignalFrameLayout{128};
  return std::nullopt;
}

}  // namespace tickwalk::internal
