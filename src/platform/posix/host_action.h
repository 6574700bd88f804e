// The host's own action for a signal that ticks use, to which all of it that is
// no tick is passed on. Signal-safe and thread-safe.
#ifndef TICKWALK_PLATFORM_POSIX_HOST_ACTION_H_
#define TICKWALK_PLATFORM_POSIX_HOST_ACTION_H_

#include <csignal>

namespace tickwalk::internal {

inline bool IsHandler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// Null until the signal has been enabled.
const struct sigaction* HostAction(int signal) noexcept;
// A handler may go on reading `action` after it has been replaced.
void SetHostAction(int signal, const struct sigaction* action) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_HOST_ACTION_H_
