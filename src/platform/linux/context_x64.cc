#include <ucontext.h>

#include <cstddef>

#include "platform/context.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  static constexpr int kInDwarfOrder[] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const greg_t* saved =
      static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  unsigned number = 0;
  for (const int index : kInDwarfOrder)
    registers->Set(number++, LoadForeign(ToAddress(saved + index)));
  registers->pc = LoadForeign(ToAddress(saved + REG_RIP));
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
