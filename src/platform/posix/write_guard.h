#ifndef TICKWALK_PLATFORM_POSIX_WRITE_GUARD_H_
#define TICKWALK_PLATFORM_POSIX_WRITE_GUARD_H_

#include <pthread.h>

#include <csignal>

#include "platform/posix/errno_saver.h"

namespace tickwalk::internal {

// A write past the limit on file size, or to a closed pipe, raises a signal
// that kills the host. While this object lives, such a write only fails.
class WriteGuard {
 public:
  WriteGuard() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : kSignals) sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, &mask_before_);
    sigpending(&pending_before_);
  }
  ~WriteGuard() {
    const ErrnoSaver errno_saver;
    sigset_t pending;
    sigpending(&pending);
    for (int signal : kSignals) {
      if (sigismember(&pending, signal) != 1 ||
          sigismember(&pending_before_, signal) == 1)
        continue;
      sigset_t raised;
      sigemptyset(&raised);
      sigaddset(&raised, signal);
      sigwait(&raised, &signal);
    }
    pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
  }
  WriteGuard(const WriteGuard&) = delete;
  WriteGuard& operator=(const WriteGuard&) = delete;

 private:
  static constexpr int kSignals[] = {SIGXFSZ, SIGPIPE};

  sigset_t mask_before_;
  sigset_t pending_before_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_WRITE_GUARD_H_
