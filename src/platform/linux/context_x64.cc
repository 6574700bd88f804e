#include <ucontext.h>

#include <cstddef>

#include "base/compiler.h"
#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

TICKWALK_HOT void ReadContext(const void* context,
                              RegisterFile* registers) noexcept {
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  SetRegisters(registers, Field(r[REG_RIP]), r[REG_RAX], r[REG_RDX], r[REG_RCX],
               r[REG_RBX], r[REG_RSI], r[REG_RDI], r[REG_RBP], r[REG_RSP],
               r[REG_R8], r[REG_R9], r[REG_R10], r[REG_R11], r[REG_R12],
               r[REG_R13], r[REG_R14], r[REG_R15]);
}

size_t ContextSize() noexcept {
  return offsetof(ucontext_t, uc_mcontext) + sizeof(gregset_t);
}

std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept {
  // mov rax, __NR_rt_sigreturn; syscall
  static constexpr uint8_t kCode[] = {0x48, 0xc7, 0xc0, 0x0f, 0,
                                      0,    0,    0x0f, 0x05};
  if (code.Holds(pc, kCode) || code.Holds(pc - 7, kCode))
    return SignalFrameLayout{0};
  return std::nullopt;
}

}  // namespace tickwalk::internal
