#include "platform/deadline_timer.h"

#include <algorithm>

#include "platform/windows/win32.h"

namespace tickwalk::internal {
namespace {

// Before Windows 10 1803 there is only the kind that follows the system's tick.
HANDLE CreateTimer() {
  constexpr DWORD kHighResolution = 2;
  HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolution,
                                        TIMER_ALL_ACCESS);
  return timer != nullptr
             ? timer
             : CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS);
}

}  // namespace

struct DeadlineTimer::State {
  UniqueHandle timer{CreateTimer()};
  UniqueHandle woken{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
};

DeadlineTimer::DeadlineTimer() : state_(std::make_unique<State>()) {
  if (!state_->timer || !state_->woken) {
    throw std::system_error(static_cast<int>(GetLastError()),
                            std::system_category(), "cannot create a timer");
  }
}

DeadlineTimer::~DeadlineTimer() = default;

void DeadlineTimer::SleepUntil(TimePoint deadline) {
  // Negative means relative, in units of 100 ns. Absolute would follow the
  // date.
  LARGE_INTEGER due;
  due.QuadPart =
      -std::max<int64_t>(Nanos(deadline - Clock::now()).count() / 100, 1);
  SetWaitableTimer(state_->timer.get(), &due, 0, nullptr, nullptr, FALSE);
  const HANDLE either[] = {state_->woken.get(), state_->timer.get()};
  WaitForMultipleObjects(2, either, FALSE, INFINITE);
}

void DeadlineTimer::Wake() { SetEvent(state_->woken.get()); }

}  // namespace tickwalk::internal
