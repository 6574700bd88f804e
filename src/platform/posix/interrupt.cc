#include "platform/interrupt.h"

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <string>

#include "base/compiler.h"
#include "platform/memory.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/host_action.h"
#include "platform/posix/system.h"

namespace tickwalk::internal {
namespace {

constexpr int kSignalLimit = 129;  // MIPS and FreeBSD have 128.

struct SignalState {
  int users = 0;
  bool undelivered = false;
  // The host once put its own handler over ours, and so may chain back to it.
  std::atomic<bool> may_loop{false};
  // Never freed: a handler may still be reading it after the last user is gone.
  std::atomic<const struct sigaction*> host_action{nullptr};
};

constinit SignalState states[kSignalLimit];
constinit std::atomic<InterruptHandler> interrupt_handler{nullptr};

// OpenBSD's context is a sigcontext, whose fields have other names.
sigset_t MaskIn(const auto& context) {
  if constexpr (requires { context.sc_mask; }) {
    return static_cast<sigset_t>(context.sc_mask);
  } else {
    return context.uc_sigmask;
  }
}

// A signal that the host does not handle is dropped rather than left to kill
// it.
TICKWALK_NOINLINE void ChainToHost(int signal, siginfo_t* info, void* context) {
  constexpr int kChainingMark = 0x7477;
  SignalState& state = states[signal];
  const struct sigaction* action =
      state.host_action.load(std::memory_order_acquire);
  const struct sigaction& host = *action;
  if (!IsHandler(host)) return;
  if (info != nullptr && state.may_loop.load(std::memory_order_relaxed)) {
    if (info->si_errno == kChainingMark) return;
    info->si_errno = kChainingMark;
  }

  // A handler that asked to run once must run once, however many threads race.
  static constexpr struct sigaction kDefaultAction = {};
  if ((static_cast<unsigned>(host.sa_flags) & SA_RESETHAND) != 0 &&
      !state.host_action.compare_exchange_strong(action, &kDefaultAction))
    return;

  // Give it the mask that the kernel would have.
  sigset_t own_mask;
  if (context != nullptr) {
    sigset_t mask = host.sa_mask;
    const sigset_t interrupted = MaskIn(*static_cast<ucontext_t*>(context));
    for (int other = 1; other < NSIG; ++other) {
      if (sigismember(&interrupted, other) == 1) sigaddset(&mask, other);
    }
    if ((host.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, &own_mask);
  }
  if ((host.sa_flags & SA_SIGINFO) != 0) {
    host.sa_sigaction(signal, info, context);
  } else {
    host.sa_handler(signal);
  }
  if (context != nullptr) pthread_sigmask(SIG_SETMASK, &own_mask, nullptr);
}

TICKWALK_HOT bool TakeTick(int signal, const siginfo_t& info,
                           const void* context) {
  const ErrnoSaver errno_saver;
  Interruption tick = {CurrentThreadId(), signal, context};
  const SignalOrigin origin = ClassifySignal(info, &tick);
  if (origin == SignalOrigin::kHost) return false;
  const bool was_due = interrupt_handler.load(std::memory_order_acquire)(tick);
  return was_due || origin == SignalOrigin::kTickwalk;
}

TICKWALK_HOT void OnSignal(int signal, siginfo_t* info, void* context) {
  // A host that chains to this handler may pass no details.
  if (info == nullptr || context == nullptr ||
      !TakeTick(signal, *info, context)) {
    ChainToHost(signal, info, context);
  }
}

struct sigaction CurrentAction(int signal) {
  struct sigaction action = {};
  MarkInitialized(&action, sizeof action);
  sigaction(signal, nullptr, &action);
  return action;
}

bool IsOurs(const struct sigaction& action) {
  return action.sa_sigaction == OnSignal;
}

bool SameAction(const struct sigaction& a, const struct sigaction& b) {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&a.sa_mask, signal) != sigismember(&b.sa_mask, signal))
      return false;
  }
  return a.sa_handler == b.sa_handler && a.sa_flags == b.sa_flags;
}

// Keeps one copy of each different action, however often sampling restarts.
const struct sigaction* KeepForGood(const struct sigaction& action) {
  struct Kept {
    struct sigaction action;
    const Kept* next;
  };
  static const Kept* all = nullptr;
  for (const Kept* kept = all; kept != nullptr; kept = kept->next) {
    if (SameAction(kept->action, action)) return &kept->action;
  }
  all = new Kept{action, all};
  MarkInitialized(all, sizeof *all);
  return &all->action;
}

constexpr int kFaultSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE,
                                 SIGTRAP, SIGSYS, SIGABRT};

void ChangeFaultMask(int how) {
  sigset_t faults = {};
  MarkInitialized(&faults, sizeof faults);
  sigemptyset(&faults);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    sigaddset(&faults, fault);
  pthread_sigmask(how, &faults, nullptr);
}

Status Install(int signal) {
  const struct sigaction current = CurrentAction(signal);
  if (!IsOurs(current))
    states[signal].host_action.store(KeepForGood(current),
                                     std::memory_order_release);

  struct sigaction action = {};
  MarkInitialized(&action, sizeof action);
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // Nothing may jump or unwind out of a tick, or Stop would wait for ever.
  // sigfillset would leave out the C library's signal for cancelling a thread.
  // SIGSYS stays open for a sandbox that emulates system calls in its handler.
  std::memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  sigdelset(&action.sa_mask, SIGSYS);
  if (sigaction(signal, &action, nullptr) != 0) {
    return {StatusCode::kInvalidArgument,
            "signal " + std::to_string(signal) + " cannot be handled"};
  }
  return {};
}

void Uninstall(int signal) {
  SignalState& state = states[signal];
  if (!IsOurs(CurrentAction(signal))) {
    state.may_loop.store(true, std::memory_order_relaxed);
    return;
  }
  const struct sigaction* host =
      state.host_action.load(std::memory_order_relaxed);
  if (state.undelivered || host->sa_handler == SIG_DFL) {
    // Ignoring a signal discards it wherever it is pending, blocked or not.
    struct sigaction ignore = {};
    MarkInitialized(&ignore, sizeof ignore);
    ignore.sa_handler = SIG_IGN;
    sigaction(signal, &ignore, nullptr);
  }
  state.undelivered = false;
  sigaction(signal, host, nullptr);
}

bool CanCarryTicks(int signal) {
  for (const int fault : kFaultSignals) {
    if (signal == fault) return false;
  }
  // Ignoring SIGCHLD, even for a moment, loses the exit status of children.
  return signal > 0 && signal < kSignalLimit && signal != SIGCHLD &&
         signal != SIGCONT;
}

}  // namespace

int ResolveSignal(int option) noexcept {
  return option == 0 ? SIGPROF : option;
}

int ResolveQuietSignal(int option) noexcept {
  if (option != 0) return option;
  // Two of a signal merge, so a host that needs this one could lose some.
  const struct sigaction current = CurrentAction(SIGURG);
  return IsOurs(current) || !IsHandler(current) ? SIGURG : SIGPROF;
}

const struct sigaction* HostAction(int signal) noexcept {
  return states[signal].host_action.load(std::memory_order_acquire);
}

void SetHostAction(int signal, const struct sigaction* action) noexcept {
  states[signal].host_action.store(action, std::memory_order_release);
}

Status EnableInterrupts(int signal, InterruptHandler handler) {
  if (!CanCarryTicks(signal)) {
    return {StatusCode::kInvalidArgument,
            "signal " + std::to_string(signal) +
                " cannot carry ticks; use SIGPROF, SIGURG or a spare one"};
  }
  interrupt_handler.store(handler, std::memory_order_release);
  // The host may have reset the action while other samplers were using it.
  if (states[signal].users == 0 || !IsHandler(CurrentAction(signal))) {
    if (Status status = Install(signal); !status.ok()) return status;
  }
  ++states[signal].users;
  return {};
}

bool ReceivesInterrupts(int signal) noexcept {
  return IsOurs(CurrentAction(signal));
}

void DisableInterrupts(int signal, bool undelivered) noexcept {
  states[signal].undelivered |= undelivered;
  if (--states[signal].users == 0) Uninstall(signal);
}

void ResetInterrupts() noexcept {
  for (int signal = 1; signal < kSignalLimit; ++signal) {
    // The fork may have come between Install and the count.
    const bool ever_installed = states[signal].host_action.load() != nullptr;
    if (ever_installed && IsOurs(CurrentAction(signal))) Uninstall(signal);
    states[signal].users = 0;
  }
}

void AllowFaults(bool is_allowed) noexcept {
  ChangeFaultMask(is_allowed ? SIG_UNBLOCK : SIG_BLOCK);
}

bool IsBlockedHere(int signal) noexcept {
  sigset_t mask = {};
  MarkInitialized(&mask, sizeof mask);
  return pthread_sigmask(SIG_BLOCK, nullptr, &mask) == 0 &&
         sigismember(&mask, signal) == 1;
}

bool InterruptsWakeThreads() noexcept { return true; }

bool Interrupt(ThreadId thread, int signal) noexcept {
  // A host that has reset the signal's action would die of the tick.
  return CurrentAction(signal).sa_handler == SIG_DFL ||
         SendTickSignal(thread, signal);
}

}  // namespace tickwalk::internal
