#include "platform/deadline_timer.h"

#include <condition_variable>
#include <mutex>

namespace tickwalk::internal {

struct DeadlineTimer::State {
  std::mutex mutex;
  std::condition_variable changed;
  bool woken = false;
};

DeadlineTimer::DeadlineTimer() : state_(std::make_unique<State>()) {}
DeadlineTimer::~DeadlineTimer() = default;

void DeadlineTimer::SleepUntil(TimePoint deadline) {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait_until(lock, deadline, [this] { return state_->woken; });
  state_->woken = false;
}

void DeadlineTimer::Wake() {
  const std::lock_guard lock(state_->mutex);
  state_->woken = true;
  state_->changed.notify_one();
}

}  // namespace tickwalk::internal
