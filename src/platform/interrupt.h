// Stops a thread for a moment and shows its registers to a handler.
#ifndef TICKWALK_PLATFORM_INTERRUPT_H_
#define TICKWALK_PLATFORM_INTERRUPT_H_

#include <cstdint>

#include "base/compiler.h"
#include "tickwalk/registration.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

struct Interruption {
  enum class Cause : uint8_t { kInterrupt, kTimer, kPerfEvent };

  ThreadId thread;
  int signal;
  const void* context;
  Cause cause = Cause::kInterrupt;
  int sender = 0;  // Which timer, or whose perf event.
};

// Runs in a signal handler, or while the thread is suspended. Returns whether a
// tick was due on the thread.
using InterruptHandler = bool (*)(const Interruption&) noexcept;

// The signal that an option's value stands for.
int ResolveSignal(int option) noexcept;
// The same, but by default one that does no harm without its handler: the
// kernel's ticks go on after the host resets it, and may be pending at exec.
int ResolveQuietSignal(int option) noexcept;

// Calls nest for each signal. The caller keeps these three from overlapping.
Status EnableInterrupts(int signal, InterruptHandler handler);
// `undelivered` says that a tick may still be waiting for some thread.
void DisableInterrupts(int signal, bool undelivered) noexcept;
// Undoes every EnableInterrupts, in a forked child.
void ResetInterrupts() noexcept;

// False once the host has put another action in place of the handler.
bool ReceivesInterrupts(int signal) noexcept;

// Real-time signals wait in a queue that all of a user's processes share, where
// the others merge. No system has one below 32.
constexpr bool IsQueuedSignal(int signal) { return signal >= 32; }

// For a tick that runs the host's own code, whose faults must reach the host's
// handlers. Signal-safe.
void AllowFaults(bool is_allowed) noexcept;

// Whether the calling thread blocks the signal.
bool IsBlockedHere(int signal) noexcept;

// Whether interrupting a thread that waits can cut its wait short.
TICKWALK_CORE_PRIVATE bool InterruptsWakeThreads() noexcept;

// False if the thread is gone, or the system refuses.
bool Interrupt(ThreadId thread, int signal) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_INTERRUPT_H_
