// The C library's functions that the agent stands in front of: to see threads
// start, and to keep its signal while the program believes that it has it.
//
// The linker's --wrap sends the agent's own calls past these, to __wrap_NAME.
#include <dlfcn.h>
#include <pthread.h>
#include <threads.h>

#include <atomic>
#include <csignal>
#include <iterator>
#include <new>

#include "base/thread_record.h"
#include "platform/posix/host_action.h"
#include "platform/thread.h"
#include "record/agent/agent.h"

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

// A handler may call these, where dlsym must not run.
[[gnu::constructor(101)]] void FindSignalFunctions() {
  *next_sigaction, *next_signal, *next_sysv_signal;
  *next_sigprocmask, *next_pthread_sigmask, *next_sigaltstack;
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
    auto* start =
        IsAgentActive() ? new (std::nothrow) ThreadStart(*this) : nullptr;
    if (start == nullptr) return create(routine, argument);
    LookForGuestAround(reinterpret_cast<uintptr_t>(routine));
    ExpectThreads(1);
    const int error = create(Run, start);
    if (error == 0) return 0;
    ExpectThreads(-1);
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

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                          void* (*routine)(void*), void* argument) {
  return (*next_pthread_create)(thread, attributes, routine, argument);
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

#pragma GCC visibility pop
}
// NOLINTEND
