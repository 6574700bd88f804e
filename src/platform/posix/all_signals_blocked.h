#ifndef TICKWALK_PLATFORM_POSIX_ALL_SIGNALS_BLOCKED_H_
#define TICKWALK_PLATFORM_POSIX_ALL_SIGNALS_BLOCKED_H_

#include <pthread.h>

#include <csignal>

#include "platform/memory.h"

namespace tickwalk::internal {

class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all = {};
    MarkInitialized(&all, sizeof all);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;

 private:
  sigset_t before_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_ALL_SIGNALS_BLOCKED_H_
