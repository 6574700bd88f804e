// The C library's functions that the agent stands in front of: to see threads
// start, to keep its signal while the program believes that it has it, and to
// get out of the way of what the program is about to do.
//
// The linker's --wrap sends the agent's own calls past these, to __wrap_NAME.
// This file is built without exception tables, so that cancellation and a
// handler's exception pass through it as they do through the C library.
#include <dlfcn.h>
#include <linux/prctl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdarg>
#include <iterator>
#include <new>

#include "base/thread_record.h"
#include "platform/posix/host_action.h"
#include "platform/thread.h"
#include "record/agent/agent.h"
#include "record/agent/locked_memory.h"
#include "sampling/heap_sampler.h"

namespace tickwalk::internal {
namespace {

template <typename Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  // Another library's constructor may call before the agent's has run.
  Function* operator*() {
    if (function_.load(std::memory_order_relaxed) == nullptr)
      function_.store(dlsym(RTLD_NEXT, name_), std::memory_order_relaxed);
    return reinterpret_cast<Function*>(
        function_.load(std::memory_order_relaxed));
  }

 private:
  const char* name_;
  std::atomic<void*> function_{nullptr};
};

using MaskFunction = int(int, const sigset_t*, sigset_t*);
using SignalFunction = sighandler_t(int, sighandler_t);

constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)>
    next_pthread_create("pthread_create");
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_thrd_create(
    "thrd_create");
constinit Next<int(int, const struct sigaction*, struct sigaction*)>
    next_sigaction("sigaction");
constinit Next<SignalFunction> next_signal("signal");
constinit Next<SignalFunction> next_sysv_signal("__sysv_signal");
constinit Next<MaskFunction> next_sigprocmask("sigprocmask");
constinit Next<MaskFunction> next_pthread_sigmask("pthread_sigmask");
constinit Next<int(const stack_t*, stack_t*)> next_sigaltstack("sigaltstack");

constinit Next<int(int)> next_unshare("unshare");
constinit Next<int(int, int)> next_setns("setns");
constinit Next<int(int)> next_mlockall("mlockall");

// Null until the agent's constructors have run. An allocator may call prctl as
// it starts, and dlsym could call back into it.
constinit std::atomic<int (*)(int, ...)> next_prctl{nullptr};

// A handler may call these, where dlsym must not run.
[[gnu::constructor(101)]] void FindSignalFunctions() {
  *next_sigaction, *next_signal, *next_sysv_signal;
  *next_sigprocmask, *next_pthread_sigmask, *next_sigaltstack;
  next_prctl.store(
      reinterpret_cast<int (*)(int, ...)>(dlsym(RTLD_NEXT, "prctl")));
}

template <typename Result>
struct ThreadStart {
  Result (*routine)(void*);
  void* argument;

  // The last call becomes a jump, which keeps this frame out of the profile.
  static Result Run(void* data) {
    const ThreadStart start = *static_cast<ThreadStart*>(data);
    delete static_cast<ThreadStart*>(data);
    AdoptThread();
    return start.routine(start.argument);
  }

  // `create` takes a routine and its argument, and returns 0 on success.
  template <typename Create>
  int Through(Create create) const {
    if (!ExpectThread(reinterpret_cast<uintptr_t>(routine)))
      return create(routine, argument);
    auto* start = new (std::nothrow) ThreadStart(*this);
    const int error =
        start != nullptr ? create(Run, start) : create(routine, argument);
    if (error == 0 && start != nullptr) return 0;
    ForgetExpectedThread();
    delete start;
    return error;
  }
};

bool IsKeptByAgent(int signal) {
  return signal == kAgentSignal && IsAgentsOwnProcess();
}

void ExchangeHostAction(const struct sigaction* action, struct sigaction* old) {
  // The slots are used in turn, since a handler may still be reading the last
  // one.
  static constinit struct sigaction kept[16] = {};
  static constinit std::atomic<size_t> count{0};
  const struct sigaction before = *HostAction(kAgentSignal);
  if (action != nullptr)
    SetHostAction(kAgentSignal, &(kept[count++ % std::size(kept)] = *action));
  if (old != nullptr) *old = before;
}

sighandler_t SetHandler(SignalFunction* next, int signal, sighandler_t handler,
                        unsigned flags) {
  if (!IsKeptByAgent(signal)) return next(signal, handler);
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  if ((flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, signal);
  ExchangeHostAction(&action, &action);
  return action.sa_handler;
}

// A program that ignores the signal cannot tell that it stays unblocked. If it
// were blocked, sigwait or a signalfd could be handed a tick.
int SetMask(MaskFunction* next, int how, const sigset_t* mask, sigset_t* old) {
  if (mask == nullptr || how == SIG_UNBLOCK || !IsAgentActive() ||
      IsHandler(*HostAction(kAgentSignal)))
    return next(how, mask, old);
  sigset_t without_ticks = *mask;
  sigdelset(&without_ticks, kAgentSignal);
  return next(how, &without_ticks, old);
}

// The program does not see the agent's alternate stack, which is in place
// whenever the program has none of its own.
int SetSignalStack(const stack_t* stack, stack_t* old) {
  const ThreadRecord* thread = FindThreadRecord(CurrentThreadKey());
  if (thread == nullptr || thread->signal_stack.empty())
    return (*next_sigaltstack)(stack, old);
  const stack_t own = {ToPointer(thread->signal_stack.begin), 0,
                       thread->signal_stack.size()};
  const bool disables = stack != nullptr && (stack->ss_flags & SS_DISABLE) != 0;
  const int result = (*next_sigaltstack)(disables ? &own : stack, old);
  if (result == 0 && old != nullptr && old->ss_sp == own.ss_sp)
    *old = {nullptr, SS_DISABLE, 0};
  return result;
}

}  // namespace
}  // namespace tickwalk::internal

using namespace tickwalk::internal;

// NOLINTBEGIN: these are the C library's names, and the linker's.
extern "C" {

[[gnu::weak]] void __lsan_ignore_object(const void* object);
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                          void* (*routine)(void*), void* argument) {
  // A sanitizer that is linked into the program does not see this thread start,
  // so it would report all that only the thread's stack points to as leaked.
  // Every std::thread has the same routine.
  static constinit std::atomic<void* (*)(void*)> own_routine{nullptr};
  own_routine.store(routine);
  if (__lsan_ignore_object != nullptr) __lsan_ignore_object(argument);
  const auto run = [](void* state) {
    if (__lsan_disable != nullptr) __lsan_disable();
    void* result = own_routine.load()(state);
    if (__lsan_enable != nullptr) __lsan_enable();
    return result;
  };
  const int error = (*next_pthread_create)(thread, attributes, run, argument);
  if (error == 0) NoteOwnThread(*thread);
  return error;
}
// The agent's C++ runtime allocates too, some of it after sampling has begun.
void* __real_malloc(size_t size);
void* __wrap_malloc(size_t size) {
  const HeapIgnored not_the_hosts;
  return __real_malloc(size);
}
int __wrap_sigaction(int signal, const struct sigaction* action,
                     struct sigaction* old) {
  return (*next_sigaction)(signal, action, old);
}
int __wrap_pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) {
  return (*next_pthread_sigmask)(how, mask, old);
}
int __wrap_sigaltstack(const stack_t* stack, stack_t* old) {
  return (*next_sigaltstack)(stack, old);
}

#pragma GCC visibility push(default)

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                   void* (*routine)(void*), void* argument) {
  return ThreadStart<void*>{routine, argument}.Through(
      [&](auto run, void* data) {
        return (*next_pthread_create)(thread, attributes, run, data);
      });
}

int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return ThreadStart<int>{routine, argument}.Through([&](auto run, void* data) {
    return (*next_thrd_create)(thread, run, data);
  });
}

int sigaction(int signal, const struct sigaction* action,
              struct sigaction* old) {
  if (!IsKeptByAgent(signal)) return (*next_sigaction)(signal, action, old);
  ExchangeHostAction(action, old);
  return 0;
}

sighandler_t signal(int signal, sighandler_t handler) {
  return SetHandler(*next_signal, signal, handler, SA_RESTART);
}
sighandler_t bsd_signal(int signal, sighandler_t handler) {
  return SetHandler(*next_signal, signal, handler, SA_RESTART);
}
sighandler_t __sysv_signal(int signal, sighandler_t handler) {
  return SetHandler(*next_sysv_signal, signal, handler,
                    SA_RESETHAND | SA_NODEFER);
}
sighandler_t sysv_signal(int signal, sighandler_t handler) {
  return __sysv_signal(signal, handler);
}

int sigaltstack(const stack_t* stack, stack_t* old) {
  return SetSignalStack(stack, old);
}

int sigprocmask(int how, const sigset_t* mask, sigset_t* old) {
  return SetMask(*next_sigprocmask, how, mask, old);
}
int pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) {
  return SetMask(*next_pthread_sigmask, how, mask, old);
}

// Without privilege a seccomp filter needs PR_SET_NO_NEW_PRIVS first, so that
// also announces one that is installed by another way than prctl.
int prctl(int option, ...) {
  va_list list;
  va_start(list, option);
  unsigned long values[4];
  for (unsigned long& value : values) value = va_arg(list, unsigned long);
  va_end(list);
  if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP)
    StepAside(AsideReason::kSandbox);
  // Reading the time would then be a fault, and each tick reads it.
  if (option == PR_SET_TSC && values[0] == PR_TSC_SIGSEGV)
    StepAside(AsideReason::kNoClock);
  // These give one thread other rights than the rest. glibc ends a process if a
  // change of user then works in some of its threads only.
  if (option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS)
    LeaveHostItsOnlyThread();
  const auto next = next_prctl.load();
  return next != nullptr
             ? next(option, values[0], values[1], values[2], values[3])
             : static_cast<int>(syscall(SYS_prctl, option, values[0], values[1],
                                        values[2], values[3]));
}

// The kernel refuses these to a process with several threads.
int unshare(int flags) {
  if ((flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0)
    LeaveHostItsOnlyThread();
  return (*next_unshare)(flags);
}
int setns(int file, int kind) {
  if (kind != CLONE_NEWNET) LeaveHostItsOnlyThread();
  return (*next_setns)(file, kind);
}

int mlockall(int flags) { return LockHostMemory(*next_mlockall, flags); }

// The start-up code of nearly every library calls this if it exists. It is
// meant for gprof. Standing in front of dlopen instead would change whose
// search path that uses.
void __gmon_start__() {
  AnnounceLibrary(reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
}

#pragma GCC visibility pop
}
// NOLINTEND
