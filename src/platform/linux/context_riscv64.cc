#include <ucontext.h>

#include <cstddef>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  // The pc is kept in the place of register 0, which is always zero.
  const auto* saved =
      static_cast<const ucontext_t*>(context)->uc_mcontext.__gregs;
  SetRegisterArray(registers, Field(saved[0]), saved, 32);
  registers->Set(0, 0);
}

size_t ContextSize() noexcept {
  return offsetof(ucontext_t, uc_mcontext.__fpregs);
}

std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept {
  // li a7, __NR_rt_sigreturn; ecall. A siginfo comes first.
  static constexpr uint8_t kCode[] = {0x93, 0x08, 0xb0, 0x08, 0x73, 0, 0, 0};
  if (code.Holds(pc, kCode) || code.Holds(pc - 4, kCode))
    return SignalFrameLayout{128};
  return std::nullopt;
}

}  // namespace tickwalk::internal
