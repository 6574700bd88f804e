#include "platform/thread.h"

#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/compiler.h"
#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/linux/tick_mark.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/stack_attributes.h"
#include "platform/posix/system.h"

// Only glibc has this. It is an address in the program's first frame.
extern "C"
    [[gnu::weak]] const uintptr_t kFirstFrame __asm__("__libc_stack_end");

namespace tickwalk {

TICKWALK_HOT ThreadId CurrentThreadId() noexcept {
  return static_cast<ThreadId>(syscall(SYS_gettid));
}

namespace internal {

namespace {

constexpr int kNoTimer = -1;

// The kernel keeps only this much of the space below the main stack free of
// other mappings.
constexpr uintptr_t kMaxMainStack = uintptr_t{128} << 20;

// glibc would read /proc/self/maps for this, which is slow. The program's name
// lies at the very top of that stack. Empty if the caller is on another one.
AddressRange MainStackBounds() {
  rlimit limit = {};
  if (&kFirstFrame == nullptr || getrlimit(RLIMIT_STACK, &limit) != 0 ||
      limit.rlim_cur > kMaxMainStack)
    return {};
  const uintptr_t top = AlignUp(getauxval(AT_EXECFN) + 1, kMinPageSize);
  const AddressRange stack = {
      AlignUp(top - static_cast<uintptr_t>(limit.rlim_cur), kMinPageSize),
      AlignUp(kFirstFrame + 1, kMinPageSize)};
  return top >= stack.end &&
                 stack.Contains(ToAddress(__builtin_frame_address(0)))
             ? stack
             : AddressRange();
}

}  // namespace

std::optional<AddressRange> CurrentStackBounds() noexcept {
  const ErrnoSaver errno_saver;
  const bool is_main = CurrentThreadId() == static_cast<ThreadId>(getpid());
  if (const AddressRange stack = is_main ? MainStackBounds() : AddressRange();
      !stack.empty())
    return stack;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return std::nullopt;
  std::optional<AddressRange> stack = TakeStackBounds(&attributes);
  // An unlimited main stack is reported down to the next mapping.
  if (stack && is_main)
    stack->begin = stack->end - std::min(stack->size(), kMaxMainStack);
  return stack;
}

bool SendTickSignal(ThreadId thread, int signal) noexcept {
  // tgkill with a payload, which tells a tick from the host's own signals. It
  // poses as a timer's, because exec drops those if they are still pending.
  siginfo_t info = {};
  info.si_signo = signal;
  info.si_code = SI_TIMER;
  info.si_timerid = kNoTimer;
  info.si_value.sival_ptr = &tick_mark;
  // EAGAIN means that the queue is full just now.
  return MayCall(RiskyCall::kQueueSignal) &&
         (syscall(SYS_rt_tgsigqueueinfo, getpid(), static_cast<pid_t>(thread),
                  signal, &info) == 0 ||
          errno == EAGAIN);
}

TICKWALK_HOT SignalOrigin ClassifySignal(const siginfo_t& info,
                                         Interruption* tick) noexcept {
  if (info.si_code == POLL_IN) {
    tick->cause = Interruption::Cause::kPerfEvent;
    tick->sender = info.si_fd;
    return SignalOrigin::kEither;
  }
  if (info.si_code == SI_TIMER && info.si_value.sival_ptr == &tick_mark) {
    if (info.si_timerid != kNoTimer) tick->cause = Interruption::Cause::kTimer;
    tick->sender = info.si_timerid;
    return SignalOrigin::kTickwalk;
  }
  // Past RLIMIT_SIGPENDING a signal arrives without its payload.
  return info.si_code == SI_USER && info.si_pid == 0 ? SignalOrigin::kEither
                                                     : SignalOrigin::kHost;
}

void AskForPromptWakeUps() noexcept {
  // The kernel's sched_attr, which older C libraries lack.
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } attributes = {};
  // A thread pre-empts one that has more than this left of its own slice.
  constexpr uint64_t kShortestSlice = 100'000;
  if (!MayCall(RiskyCall::kScheduling) || HasUncheckedFilter() ||
      syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER)
    return;
  attributes.runtime = kShortestSlice;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void SetUpHelperThread(const char* name) noexcept {
  if (MayCall(RiskyCall::kPrctl)) {
    syscall(SYS_prctl, PR_SET_NAME, name);
    syscall(SYS_prctl, PR_SET_TIMERSLACK, 1UL);
  }
  TakeOwnDescriptorTable();
}

}  // namespace internal
}  // namespace tickwalk
