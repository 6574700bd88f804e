// The sender suspends the thread and runs the handler itself. Until the resume
// it calls nothing that takes a lock in user space: the thread may hold any.
#include "platform/interrupt.h"

#include <atomic>

#include "platform/thread.h"
#include "platform/windows/win32.h"

namespace tickwalk::internal {
namespace {

constinit std::atomic<InterruptHandler> interrupt_handler{nullptr};
// While the first is set, that thread is running a handler for the second.
constinit std::atomic<DWORD> suspender{0};
constinit std::atomic<DWORD> suspended{0};

class Suspension {
 public:
  Suspension(HANDLE thread, DWORD id)
      : thread_(thread),
        holds_(SuspendThread(thread) != static_cast<DWORD>(-1)) {
    suspended.store(id);
    suspender.store(GetCurrentThreadId());
  }
  ~Suspension() {
    suspender.store(0);
    if (holds_) ResumeThread(thread_);
  }
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;

  bool holds() const { return holds_; }

 private:
  HANDLE thread_;
  bool holds_;
};

}  // namespace

ThreadId SampledThreadId() noexcept {
  const DWORD self = GetCurrentThreadId();
  return suspender.load() == self ? suspended.load() : self;
}

uintptr_t SampledThreadKey() noexcept {
  return static_cast<uintptr_t>(SampledThreadId());
}

int ResolveSignal(int /*option*/) noexcept { return 0; }
int ResolveQuietSignal(int /*option*/) noexcept { return 0; }

Status EnableInterrupts(int /*signal*/, InterruptHandler handler) {
  interrupt_handler.store(handler);
  return {};
}

void DisableInterrupts(int /*signal*/, bool /*undelivered*/) noexcept {}
void ResetInterrupts() noexcept {}
bool ReceivesInterrupts(int /*signal*/) noexcept { return true; }

bool Interrupt(ThreadId thread, int signal) noexcept {
  const UniqueHandle handle =
      OpenOwnThread(thread, THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT);
  if (!handle || thread == GetCurrentThreadId()) return false;
  const Suspension suspension(handle.get(), static_cast<DWORD>(thread));
  CONTEXT context = {};
  context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;
  // Suspending only asks. Reading the context waits until the thread has
  // stopped.
  if (suspension.holds() && GetThreadContext(handle.get(), &context) != 0) {
    interrupt_handler.load()({thread, signal, &context});
  }
  return true;
}

}  // namespace tickwalk::internal
