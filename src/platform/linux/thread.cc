#include "platform/thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "platform/memory.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/system.h"

namespace tickwalk {

ThreadId CurrentThreadId() noexcept {
  return static_cast<ThreadId>(syscall(SYS_gettid));
}

namespace internal {
namespace {

// Its address marks a signal as sent by this copy of tickwalk.
constinit char tick_mark;

}  // namespace

std::optional<AddressRange> CurrentStackBounds() noexcept {
  const ErrnoSaver errno_saver;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return std::nullopt;
  void* lowest = nullptr;
  size_t size = 0;
  const int error = pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  if (error != 0) return std::nullopt;
  // An unlimited main stack is reported down to the next mapping, but the
  // kernel keeps only this much of that space free of others.
  constexpr size_t kMaxMainStack = size_t{128} << 20;
  const uintptr_t end = ToAddress(lowest) + size;
  const bool is_main = CurrentThreadId() == static_cast<ThreadId>(getpid());
  return AddressRange{end - (is_main ? std::min(size, kMaxMainStack) : size),
                      end};
}

bool SendTickSignal(ThreadId thread, int signal) noexcept {
  // tgkill with a payload, which tells a tick from the host's own signals.
  siginfo_t info = {};
  info.si_signo = signal;
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  info.si_value.sival_ptr = &tick_mark;
  return syscall(SYS_rt_tgsigqueueinfo, info.si_pid, static_cast<pid_t>(thread),
                 signal, &info) == 0 ||
         errno != ESRCH;
}

SignalOrigin ClassifySignal(const siginfo_t& info) noexcept {
  if (info.si_code == SI_QUEUE && info.si_value.sival_ptr == &tick_mark)
    return SignalOrigin::kTickwalk;
  // Past RLIMIT_SIGPENDING a signal arrives without its payload.
  return info.si_code == SI_USER && info.si_pid == 0 ? SignalOrigin::kEither
                                                     : SignalOrigin::kHost;
}

void SetUpHelperThread(const char* name) noexcept {
  prctl(PR_SET_NAME, name);
  prctl(PR_SET_TIMERSLACK, 1UL);
  // Take an empty descriptor table (Linux 5.9). What the thread opens then
  // never takes a number that the host expects, nor is closed by the host's
  // clean-up.
  constexpr unsigned kUnshare = 2;
  syscall(SYS_close_range, 0U, ~0U, kUnshare);
}

}  // namespace internal
}  // namespace tickwalk
