#include "base/cancellation.h"

#include <pthread.h>

namespace tickwalk::internal {

int DisableCancellation() noexcept {
  int state = PTHREAD_CANCEL_ENABLE;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  return state;
}

void RestoreCancellation(int state) { pthread_setcancelstate(state, &state); }

}  // namespace tickwalk::internal
