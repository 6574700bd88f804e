// Raw system calls, for the reason that proc_file.h gives.
#ifndef TICKWALK_PLATFORM_LINUX_OWN_PERF_EVENT_H_
#define TICKWALK_PLATFORM_LINUX_OWN_PERF_EVENT_H_

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "platform/linux/seccomp.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// A descriptor in a helper thread's own table. A negative number means none.
class HelperDescriptor {
 public:
  explicit HelperDescriptor(long number = -1) : number_(number) {}
  HelperDescriptor(HelperDescriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)) {}
  HelperDescriptor& operator=(HelperDescriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~HelperDescriptor() {
    if (number_ >= 0) syscall(SYS_close, number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  long number() const { return number_; }

 private:
  long number_;
};

// One that needs no privilege, since it leaves the kernel out.
inline perf_event_attr UserEvent(uint64_t software_type) {
  perf_event_attr event = {};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = software_type;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  return event;
}

// Empty, with errno set, on failure. A `thread` of 0 is the calling one.
inline HelperDescriptor OpenThreadEvent(const perf_event_attr& event,
                                        ThreadId thread) {
  // A host may put a filter on all its threads at any time.
  const bool is_safe = MayCall(RiskyCall::kPerfEvents) && !HasUncheckedFilter();
  errno = EPERM;
  return HelperDescriptor(
      is_safe
          ? syscall(SYS_perf_event_open, &event, static_cast<pid_t>(thread), -1,
                    -1, static_cast<unsigned long>(PERF_FLAG_FD_CLOEXEC))
          : -1);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_OWN_PERF_EVENT_H_
