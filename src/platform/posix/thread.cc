#include "platform/thread.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/compiler.h"
#include "base/node_table.h"
#include "platform/dynamic_library.h"
#include "platform/memory.h"
#include "platform/posix/all_signals_blocked.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/system.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

constinit AtomicWord fork_generation{0};

// One for each part of tickwalk that keeps state across a fork, in the order in
// which they asked.
constinit std::atomic<void (*)()> child_callbacks[4] = {};
constinit std::atomic<bool> are_forks_ignored{false};

[[gnu::constructor(101)]] void WatchForks() {
  pthread_atfork(nullptr, nullptr, [] {
    fork_generation.fetch_add(1);
    if (are_forks_ignored.load()) return;
    for (const auto& slot : child_callbacks) {
      if (const auto callback = slot.load()) callback();
    }
  });
}

}  // namespace

// pthread_t is a number on some systems and a pointer on others.
uintptr_t CurrentThreadKey() noexcept { return uintptr_t(pthread_self()); }

TICKWALK_HOT uintptr_t SampledThreadKey() noexcept {
  return CurrentThreadKey();
}
ThreadId SampledThreadId() noexcept { return CurrentThreadId(); }

Nanos ProcessCpuTime() noexcept {
  return ReadClock(CLOCK_PROCESS_CPUTIME_ID).value_or(Nanos());
}

// Nothing here tells where a mapping ends without a lock or a file.
AddressRange QueryStackRegion(uintptr_t /*sp*/) noexcept { return {}; }

uint64_t CurrentProcessId() noexcept { return static_cast<uint64_t>(getpid()); }

bool ThreadsEndInNull() noexcept { return false; }

bool CallAtThreadExit(void (*callback)()) noexcept {
  // A key, unlike a thread_local, also serves a thread that is already exiting.
  static pthread_key_t key;
  static const bool created = pthread_key_create(&key, [](void* value) {
                                reinterpret_cast<void (*)()>(value)();
                              }) == 0;
  PinOwnModule();
  return created &&
         pthread_setspecific(key, reinterpret_cast<void*>(callback)) == 0;
}

void CallInForkedChild(void (*callback)()) noexcept {
  for (auto& slot : child_callbacks) {
    void (*none)() = nullptr;
    if (slot.compare_exchange_strong(none, callback)) return;
  }
  pthread_atfork(nullptr, nullptr, callback);
}

void IgnoreForks() noexcept { are_forks_ignored.store(true); }

void CallAroundFork(void (*before)(), void (*after)()) noexcept {
  pthread_atfork(before, after, after);
}

uintptr_t ForkGeneration() noexcept {
  return fork_generation.load(std::memory_order_relaxed);
}

std::thread StartCallbackThread(std::function<void()> body) {
  PinOwnModule();
  const AllSignalsBlocked inherited_by_the_thread;
  return std::thread(std::move(body));
}

std::thread StartHelperThread(const char* name, std::function<void()> body) {
  return StartCallbackThread([name, body = std::move(body)] {
    SetUpHelperThread(name);
    body();
  });
}

}  // namespace tickwalk::internal
