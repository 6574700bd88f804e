#include <sys/syscall.h>
#include <ucontext.h>

#include <cstddef>

#include "platform/context.h"
#include "platform/context_fields.h"

namespace tickwalk::internal {

void ReadContext(const void* context, RegisterFile* registers) noexcept {
  const mcontext_t& saved =
      static_cast<const ucontext_t*>(context)->uc_mcontext;
  SetRegisterArray(registers, Field(saved.pc), saved.gregs, 32);
}

size_t ContextSize() noexcept {
  return offsetof(ucontext_t, uc_mcontext) + sizeof(mcontext_t);
}

std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept {
  // li v0, call; syscall. Six words of argument space and padding come first.
  constexpr uint32_t kLoadCall = 0x24020000;
  constexpr uint32_t kSyscall = 0xc;
  constexpr uint32_t kPlainSigreturn = 4119;  // Only in the o32 ABI.
  constexpr uint32_t kSpace = 24;
  const uintptr_t start = code.Read<uint32_t>(pc) == kSyscall ? pc - 4 : pc;
  if (code.Read<uint32_t>(start + 4) != kSyscall) return std::nullopt;
  const std::optional<uint32_t> load = code.Read<uint32_t>(start);
  if (load == kLoadCall + SYS_rt_sigreturn)
    return SignalFrameLayout{kSpace + 128};
  if (kWordSize == 4 && load == kLoadCall + kPlainSigreturn) {
    return SignalFrameLayout{
        kSpace - static_cast<uint32_t>(offsetof(ucontext_t, uc_mcontext))};
  }
  return std::nullopt;
}

}  // namespace tickwalk::internal
