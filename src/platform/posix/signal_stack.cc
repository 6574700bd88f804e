#include "platform/signal_stack.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "platform/memory.h"
#include "platform/posix/errno_saver.h"

namespace tickwalk::internal {
namespace {

// The host's own SA_ONSTACK handlers and a Sampler's callback run here too.
// Only the pages that are touched cost memory.
constexpr uintptr_t kSize = uintptr_t{256} << 10;

uintptr_t GuardSize() { return static_cast<uintptr_t>(sysconf(_SC_PAGESIZE)); }

stack_t CurrentSignalStack() {
  stack_t current = {};
  MarkInitialized(&current, sizeof current);
  sigaltstack(nullptr, &current);
  return current;
}

bool SetSignalStack(AddressRange range, int flags) {
  stack_t stack = {};
  MarkInitialized(&stack, sizeof stack);
  stack.ss_sp = ToPointer(range.begin);
  stack.ss_size = range.size();
  stack.ss_flags = flags;
  return sigaltstack(&stack, nullptr) == 0;
}

}  // namespace

AddressRange AttachSignalStack() noexcept {
  const ErrnoSaver errno_saver;
  if ((CurrentSignalStack().ss_flags & SS_DISABLE) == 0) return {};
  const uintptr_t guard = GuardSize();
  void* memory = mmap(nullptr, guard + kSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) return {};
  const AddressRange stack = {ToAddress(memory) + guard,
                              ToAddress(memory) + guard + kSize};
  if (mprotect(memory, guard, PROT_NONE) == 0 && SetSignalStack(stack, 0))
    return stack;
  munmap(memory, guard + kSize);
  return {};
}

void DetachSignalStack(AddressRange stack) noexcept {
  const ErrnoSaver errno_saver;
  // The host may have put its own in place since.
  if (stack.empty() || (ToAddress(CurrentSignalStack().ss_sp) == stack.begin &&
                        !SetSignalStack(stack, SS_DISABLE)))
    return;
  munmap(ToPointer(stack.begin - GuardSize()), GuardSize() + kSize);
}

TICKWALK_HOT TICKWALK_NOINLINE bool HasRoomForWalk(AddressRange own,
                                                   bool has_guest) noexcept {
  const uintptr_t needed = (has_guest ? 2 : 1) * kMinPageSize;
  const uintptr_t sp = TICKWALK_CALLERS_SP();
  if (own.Contains(sp)) return sp - own.begin >= needed;
  const stack_t alternate = CurrentSignalStack();
  if ((alternate.ss_flags & SS_ONSTACK) != 0)
    return sp - ToAddress(alternate.ss_sp) >= needed;
  // A probe for each page, so that none skips over a guard page.
  return IsReadable(sp - kMinPageSize) &&
         (!has_guest || IsReadable(sp - needed));
}

}  // namespace tickwalk::internal
