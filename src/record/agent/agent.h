// The library that `tickwalk record` preloads. It keeps no descriptor, and
// starts a thread only for the wall clock or the source `signal`.
#ifndef TICKWALK_RECORD_AGENT_AGENT_H_
#define TICKWALK_RECORD_AGENT_AGENT_H_

#include <csignal>
#include <cstdint>

#include "base/address.h"
#include "record/agent/aside_reason.h"

namespace tickwalk::internal {

// Ignored by default, so a tick harms no program that is without the agent.
inline constexpr int kAgentSignal = SIGURG;

// Whether this process is being sampled. Signal-safe, as is the next.
bool IsAgentActive() noexcept;
// False too in a child of vfork, which shares the agent's memory.
bool IsAgentsOwnProcess() noexcept;

// Leaves the process, and all that it forks, to the command: see AsideReason.
void StepAside(AsideReason reason) noexcept;
// Does that if the agent has a thread of its own.
void LeaveHostItsOnlyThread() noexcept;

// Call it before starting a thread, with its function. False if that thread is
// not to be sampled. If starting it then fails, call ForgetExpectedThread.
bool ExpectThread(uintptr_t routine) noexcept;
void ForgetExpectedThread() noexcept;

// Samples the calling thread until it exits.
void AdoptThread() noexcept;

// For a library that is being loaded, with an address in its code.
void AnnounceLibrary(uintptr_t address) noexcept;

// Empty if it is not mapped.
AddressRange SharedMemory() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_AGENT_H_
