#ifndef TICKWALK_THREAD_STATE_H_
#define TICKWALK_THREAD_STATE_H_

#include <cstdint>

namespace tickwalk {

// What a thread was doing for the time that a sample stands for.
enum class ThreadState : uint8_t {
  kUnknown,
  kUser,
  kSystem,
  kRunning,   // In user code or the system: the source cannot tell which.
  kRunnable,  // Waiting for a CPU.
  kWaiting,
};

}  // namespace tickwalk

#endif  // TICKWALK_THREAD_STATE_H_
