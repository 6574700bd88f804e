#ifndef TICKWALK_RUNTIME_INSTANCE_H_
#define TICKWALK_RUNTIME_INSTANCE_H_

#include <atomic>
#include <cstdint>

#include "tickwalk/registration.h"

namespace tickwalk {

// One instance of a runtime, which one thread at a time holds. Name it in
// SamplerOptions or WalkOptions to sample it only on that thread.
// Signal-safe and thread-safe.
class RuntimeInstance {
 public:
  // Call these just inside the host's own lock.
  void Acquire() noexcept {
    holder_.store(static_cast<uintptr_t>(CurrentThreadId()),
                  std::memory_order_release);
  }
  void Release() noexcept { holder_.store(0, std::memory_order_release); }

  // 0 if no thread holds it.
  ThreadId holder() const noexcept {
    return holder_.load(std::memory_order_acquire);
  }

 private:
  std::atomic<uintptr_t> holder_{0};
};

}  // namespace tickwalk

#endif  // TICKWALK_RUNTIME_INSTANCE_H_
