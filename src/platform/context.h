// The system's saved registers. All signal-safe unless marked.
#ifndef TICKWALK_PLATFORM_CONTEXT_H_
#define TICKWALK_PLATFORM_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "arch/native.h"
#include "base/memory_view.h"

namespace tickwalk::internal {

// Reads a `ucontext_t` or `CONTEXT`, which may lie on a sampled stack.
void ReadContext(const void* context, RegisterFile* registers) noexcept;

// Where the kernel left a signal's context, from the trampoline's sp.
struct SignalFrameLayout {
  uint32_t context_offset;
};
// Set if `pc` is in the code that a signal handler returns to. A system whose
// trampolines all have tables need not know them.
std::optional<SignalFrameLayout> MatchSignalTrampoline(MemoryView& code,
                                                       uintptr_t pc) noexcept;
// How many bytes of a context ReadContext may touch.
size_t ContextSize() noexcept;

// The registers with which a new fiber would enter its function, or false if
// the system has no fibers. They point into `stack`. Not signal-safe.
bool ProbeFiberEntry(AddressRange stack, RegisterFile* registers) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_CONTEXT_H_
