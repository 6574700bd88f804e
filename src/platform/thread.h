// The calling thread, and threads that tickwalk starts.
#ifndef TICKWALK_PLATFORM_THREAD_H_
#define TICKWALK_PLATFORM_THREAD_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <thread>

#include "base/address.h"
#include "base/compiler.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// Tells live threads apart, with no system call. Never 0. Signal-safe.
uintptr_t CurrentThreadKey() noexcept;

// The thread that a walk from here is about: this one, unless it is running a
// tick's callback for a thread that it has suspended. Signal-safe.
uintptr_t SampledThreadKey() noexcept;
ThreadId SampledThreadId() noexcept;

std::optional<AddressRange> CurrentStackBounds() noexcept;

// Whether a null return address is this system's mark of a thread's first
// frame. Signal-safe.
bool ThreadsEndInNull() noexcept;

// Has `callback` run on this thread as it exits. Every call passes the same
// one.
bool CallAtThreadExit(void (*callback)()) noexcept;

// Has `callback` run in each forked child, before fork returns there.
void CallInForkedChild(void (*callback)()) noexcept;

// From now on no such callback runs, so a child makes no system call for
// tickwalk. POSIX systems only.
void IgnoreForks() noexcept;

// Has `before` run before each fork, and `after` after it in both processes.
void CallAroundFork(void (*before)(), void (*after)()) noexcept;

// Differs between a process and its forked child. Signal-safe.
TICKWALK_CORE_PRIVATE uintptr_t ForkGeneration() noexcept;

// Whether this helper thread's descriptors are apart from the host's.
TICKWALK_CORE_PRIVATE bool HasOwnDescriptorTable() noexcept;

// Asks the scheduler to run this thread as soon as it wakes, in short turns.
// Its share of the CPU stays the same. Only Linux 6.12 and later can do that.
TICKWALK_CORE_PRIVATE void AskForPromptWakeUps() noexcept;

// Starts a thread that takes none of the host's signals, and is otherwise like
// one of the host's, so it can run the host's code. Throws as std::thread.
std::thread StartCallbackThread(std::function<void()> body);

// Starts a thread that takes none of the host's signals. Throws as std::thread.
std::thread StartHelperThread(const char* name, std::function<void()> body);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_THREAD_H_
