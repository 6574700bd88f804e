#ifndef TICKWALK_PLATFORM_THREAD_WAIT_H_
#define TICKWALK_PLATFORM_THREAD_WAIT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/compiler.h"
#include "tickwalk/registration.h"

// What the kernel shows of this process's threads while they are off the CPU.
// None of it wakes a thread. Nothing here is signal-safe.
namespace tickwalk::internal {

// Why a waiting thread's stack cannot be read here, or null if it can.
TICKWALK_CORE_PRIVATE const char* WhyWaitsAreHidden();

struct ThreadWait {
  // For a wait outside any system call, as in a page fault.
  static constexpr long kNoCall = -1;

  bool is_waiting = false;
  long system_call = kNoCall;
  // Both are 0 if the kernel does not show them.
  uintptr_t sp = 0;
  uintptr_t pc = 0;
  // Last, since a program's older copy of tickwalk reads the fields above.
  uintptr_t arguments[3] = {};
};
// Where waits are hidden, this tells only whether the thread waits.
ThreadWait QueryThreadWait(ThreadId thread, bool is_hidden);
// Linux only: the same, from the text of any thread's `syscall` file.
ThreadWait ParseWait(const std::string& text);

std::string SystemCallName(long number);

// How long the thread has waited for a CPU. A wait that is still going on is
// not counted yet. Unset if the kernel keeps no count.
std::optional<Nanos> ThreadRunnableTime(ThreadId thread);

// How long the thread has existed, at least. It is up to 10 ms short.
Nanos ThreadAge(ThreadId thread);

bool AnyProcessHasThread(ThreadId thread);

// Much faster than listing them.
size_t CountThreads() noexcept;

// Copies up to `size` bytes, as far as they are readable, and returns how many.
// It is safe even while the memory is being unmapped.
size_t CopyReadablePart(uintptr_t from, void* to, size_t size) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_THREAD_WAIT_H_
