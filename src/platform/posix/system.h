// What the POSIX code needs from each system's own folder.
#ifndef TICKWALK_PLATFORM_POSIX_SYSTEM_H_
#define TICKWALK_PLATFORM_POSIX_SYSTEM_H_

#include <csignal>
#include <cstdint>
#include <string>

#include "platform/interrupt.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// False if the thread is gone.
bool SendTickSignal(ThreadId thread, int signal) noexcept;

enum class SignalOrigin {
  kHost,
  kTickwalk,
  kEither,  // The system cannot tell: it is a tick if one is due.
};
// Sets the cause and sender of a tick that the kernel sent. Signal-safe.
SignalOrigin ClassifySignal(const siginfo_t& info, Interruption* tick) noexcept;

// Runs first on each helper thread.
void SetUpHelperThread(const char* name) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_SYSTEM_H_
