#include <pthread.h>

#include "platform/wait_call.h"

namespace tickwalk::internal {

const LockLayout* GlibcLockLayout() {
  static constexpr LockLayout kLayout = {
      {offsetof(pthread_mutex_t, __data.__lock),
       offsetof(pthread_mutex_t, __data.__owner),
       offsetof(pthread_mutex_t, __data.__nusers),
       offsetof(pthread_mutex_t, __data.__kind)},
      {offsetof(pthread_rwlock_t, __data.__readers),
       offsetof(pthread_rwlock_t, __data.__wrphase_futex),
       offsetof(pthread_rwlock_t, __data.__writers_futex),
       offsetof(pthread_rwlock_t, __data.__cur_writer)}};
  return &kLayout;
}

}  // namespace tickwalk::internal
