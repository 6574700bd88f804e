#ifndef TICKWALK_BASE_THREAD_STATE_H_
#define TICKWALK_BASE_THREAD_STATE_H_

#include "tickwalk/thread_state.h"

namespace tickwalk::internal {

inline constexpr const char* kThreadStateNames[] = {
    "", "user", "system", "running", "runnable", "waiting"};

inline bool IsOffCpu(ThreadState state) {
  return state == ThreadState::kRunnable || state == ThreadState::kWaiting;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_THREAD_STATE_H_
