#include "platform/thread.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/compiler.h"
#include "base/node_table.h"
#include "platform/dynamic_library.h"
#include "platform/memory.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/system.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

constinit AtomicWord fork_generation{0};

[[gnu::constructor(101)]] void CountForks() {
  CallInForkedChild([] { fork_generation.fetch_add(1); });
}

class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    MarkInitialized(&all, sizeof all);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;

 private:
  sigset_t before_;
};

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
  pthread_atfork(nullptr, nullptr, callback);
}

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
