#include <ucontext.h>

#include <cstddef>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const auto& r = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  SetRegisters(registers, Field(r[REG_EIP]), r[REG_EAX], r[REG_ECX], r[REG_EDX],
               r[REG_EBX], r[REG_ESP], r[REG_EBP], r[REG_ESI], r[REG_EDI]);
}

size_t ContextSize() noexcept {
  return offsetof(ucontext_t, uc_mcontext) + sizeof(gregset_t);
}

std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept {
  // mov eax, __NR_rt_sigreturn; int 0x80. Three arguments and a siginfo come
  // first.
  static constexpr uint8_t kWithInfo[] = {0xb8, 0xad, 0, 0, 0, 0xcd, 0x80};
  if (code.Holds(pc, kWithInfo) || code.Holds(pc - 5, kWithInfo))
    return SignalFrameLayout{12 + 128};
  // pop eax; mov eax, __NR_sigreturn; int 0x80. Only the machine context is
  // there.
  static constexpr uint8_t kPlain[] = {0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80};
  constexpr auto kHead =
      static_cast<uint32_t>(offsetof(ucontext_t, uc_mcontext));
  if (code.Holds(pc, kPlain)) return SignalFrameLayout{4 - kHead};
  if (code.Holds(pc - 1, kPlain) || code.Holds(pc - 6, kPlain))
    return SignalFrameLayout{0 - kHead};
  return std::nullopt;
}

}  // namespace tickwalk::internal
