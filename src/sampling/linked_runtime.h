// A program that links tickwalk and runs under `tickwalk record` has two copies
// of it. The agent's takes the ticks, but only the program's knows its scopes
// and its generated code. So the program's copy offers to walk for the agent.
#ifndef TICKWALK_SAMPLING_LINKED_RUNTIME_H_
#define TICKWALK_SAMPLING_LINKED_RUNTIME_H_

#include <cstddef>
#include <span>

#include "base/clock.h"
#include "tickwalk/code_events.h"
#include "unwind/waiting_stack.h"

namespace tickwalk::internal {

// The agent's function that takes a LinkedRuntime. The two copies may be of
// different versions, so raise the number whenever LinkedRuntime, WalkOutput or
// the form of a description changes.
#define TICKWALK_LINK_FUNCTION tickwalk_link_runtime_1

// All but walk_waiting are signal-safe.
struct LinkedRuntime {
  // Whether it knows more than the agent about a thread's stack. An id of 0 is
  // the calling thread.
  bool (*has_knowledge)(ThreadId thread) noexcept;
  // WalkStack, for the calling thread.
  bool (*walk)(const RegisterState& registers, const WalkOptions& options,
               const WalkOutput& output) noexcept;
  decltype(&WalkWaitingStack) walk_waiting;
  // Describes the generated code or bytecode at `address`, once for each
  // process, and returns the size. With no room it only says whether there is
  // anything new, by returning 0 or not.
  size_t (*describe)(uintptr_t address, uint32_t process,
                     std::span<std::byte> room) noexcept;
};

// Whether `tickwalk record` started this program. Not signal-safe.
bool IsRecorded() noexcept;

// For the agent. Thread-safe.
void AddLinkedRuntime(const LinkedRuntime* runtime) noexcept;
// The one that should walk the thread, or null. Signal-safe.
const LinkedRuntime* FindLinkedRuntime(ThreadId thread = 0) noexcept;

// For the command. False if the bytes are malformed.
TICKWALK_CORE_PRIVATE bool ReadCodeDescription(std::span<const std::byte> bytes,
                                               CodeDescription* code,
                                               TimePoint* since);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_LINKED_RUNTIME_H_
