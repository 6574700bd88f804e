// The library that `tickwalk record` preloads. Unless the sender is its source
// it starts no thread, and it keeps no descriptor.
#ifndef TICKWALK_RECORD_AGENT_AGENT_H_
#define TICKWALK_RECORD_AGENT_AGENT_H_

#include <csignal>
#include <cstdint>

namespace tickwalk::internal {

// Ignored by default, so a tick harms no program that is without the agent.
inline constexpr int kAgentSignal = SIGURG;

// Whether this process is being sampled. Signal-safe, as is the next.
bool IsAgentActive() noexcept;
// False too in a child of vfork, which shares the agent's memory.
bool IsAgentsOwnProcess() noexcept;

// Call with 1 before starting a thread, and with -1 if that fails.
void ExpectThreads(int change) noexcept;

// Samples the calling thread until it exits.
void AdoptThread() noexcept;

// For a thread that is about to be started, with its function.
void LookForGuestAround(uintptr_t thread_routine) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_AGENT_H_
