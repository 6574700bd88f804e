// A seccomp filter may kill a process for a system call, and cannot be read. So
// under a filter a throwaway child makes each unusual call first.
#ifndef TICKWALK_PLATFORM_LINUX_SECCOMP_H_
#define TICKWALK_PLATFORM_LINUX_SECCOMP_H_

#include <cstdint>

namespace tickwalk::internal {

enum class RiskyCall : uint8_t {
  kTimers,
  kKernelCopy,
  kPrctl,
  kCloseRange,
  kQueueSignal,
  kReadLink,
  kPerfEvents,  // This and those after it are tried only on request.
  kScheduling,
  kPtrace,
  kSocketDiagnosis,
  kCount
};

// False if CheckSandbox found the call fatal, or did not dare to try it. errno
// is then EPERM, as if the call had been refused. Signal-safe.
bool MayCall(RiskyCall call) noexcept;

// By default on the calling thread. Before Linux 5.9 any number of filters
// counts as 1. It makes only calls that the dynamic loader makes too.
uint32_t CountSeccompFilters(
    const char* status_path = "/proc/thread-self/status") noexcept;
// Whether the thread has got a filter that CheckSandbox has not seen.
bool HasUncheckedFilter();

// For the agent, which takes the command's findings and starts no child.
uint32_t FatalCalls() noexcept;
void AdoptFatalCalls(uint32_t calls) noexcept;

// Whether the host has ThreadSanitizer or MemorySanitizer. Both stand in front
// of signals and thread creation, and cannot share them with the agent.
bool HasInterceptingSanitizer() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_SECCOMP_H_
