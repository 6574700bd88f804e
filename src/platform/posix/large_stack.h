#ifndef TICKWALK_PLATFORM_POSIX_LARGE_STACK_H_
#define TICKWALK_PLATFORM_POSIX_LARGE_STACK_H_

#include <pthread.h>

#include <cstddef>

#include "platform/posix/all_signals_blocked.h"

namespace tickwalk::internal {

// Runs `body` on a thread with this much stack, and waits for it. Returns false
// if the system gives no such thread.
inline bool RunWithStack(size_t size, void* (*body)(void*), void* data) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_t thread = {};
  const auto start = [&] {
    const AllSignalsBlocked inherited_by_the_thread;
    return pthread_create(&thread, &attributes, body, data) == 0;
  };
  const bool has_run = pthread_attr_setstacksize(&attributes, size) == 0 &&
                       start() && pthread_join(thread, nullptr) == 0;
  pthread_attr_destroy(&attributes);
  return has_run;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_LARGE_STACK_H_
