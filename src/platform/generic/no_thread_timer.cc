#include <cerrno>

#include "platform/thread_timer.h"

namespace tickwalk::internal {

void ThreadTimer::Delete() const noexcept {}

bool ThreadTimer::Create(ThreadId /*thread*/, bool /*is_wall*/,
                         int /*signal*/) noexcept {
  errno = ENOSYS;
  return false;
}

void ThreadTimer::Arm(Nanos /*first*/, Nanos /*interval*/) const noexcept {}
Nanos KernelTickLength() noexcept { return std::chrono::milliseconds(10); }
CpuUse ReadCpuUse(ThreadId /*thread*/) noexcept { return {}; }

}  // namespace tickwalk::internal
