#ifndef TICKWALK_OUTSIDE_DEFERRED_SUSPENSION_H_
#define TICKWALK_OUTSIDE_DEFERRED_SUSPENSION_H_

#include <pthread.h>

#include <algorithm>
#include <csignal>

namespace tickwalk::internal {

// While it lives, Ctrl-Z cannot suspend the command through this thread, or any
// that this one starts. A thread that ptrace holds would stay stopped.
class DeferredSuspension {
 public:
  DeferredSuspension() {
    sigemptyset(&signals_);
    for (const int signal : kSignals) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  ~DeferredSuspension() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  DeferredSuspension(const DeferredSuspension&) = delete;
  DeferredSuspension& operator=(const DeferredSuspension&) = delete;

  bool is_wanted() const {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(kSignals, [&](int signal) {
      return sigismember(&pending, signal) == 1 &&
             sigismember(&before_, signal) == 0;
    });
  }

 private:
  static constexpr int kSignals[] = {SIGTSTP, SIGTTIN, SIGTTOU};

  sigset_t signals_;
  sigset_t before_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_DEFERRED_SUSPENSION_H_
