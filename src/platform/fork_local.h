#ifndef TICKWALK_PLATFORM_FORK_LOCAL_H_
#define TICKWALK_PLATFORM_FORK_LOCAL_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "platform/thread.h"

namespace tickwalk::internal {

// A static object that is never destroyed: threads may outlive the others.
template <typename T>
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): that would delete it.
  T value;
};

// A T that each process has its own of. A forked child abandons its parent's,
// whose locks may be held by threads that the child does not have.
// Thread-safe, not signal-safe.
template <typename T>
class ForkLocal {
 public:
  constexpr ForkLocal() = default;
  ~ForkLocal() {
    Holder* holder = holder_.load();
    if (IsCurrent(holder)) delete holder;
  }
  ForkLocal(const ForkLocal&) = delete;
  ForkLocal& operator=(const ForkLocal&) = delete;

  T& Get() {
    Holder* holder = holder_.load();
    if (IsCurrent(holder)) return holder->value;
    auto fresh = std::make_unique<Holder>();
    fresh->abandoned = holder;
    return holder_.compare_exchange_strong(holder, fresh.get())
               ? fresh.release()->value
               : holder->value;
  }

  // Null if this process has not called Get.
  T* Peek() noexcept {
    Holder* holder = holder_.load();
    return IsCurrent(holder) ? &holder->value : nullptr;
  }

 private:
  struct Holder {
    uintptr_t generation = ForkGeneration();
    Holder* abandoned = nullptr;  // Stays reachable for leak checkers.
    T value;
  };
  static bool IsCurrent(const Holder* holder) {
    return holder != nullptr && holder->generation == ForkGeneration();
  }

  std::atomic<Holder*> holder_{nullptr};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_FORK_LOCAL_H_
