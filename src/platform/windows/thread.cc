#include "platform/thread.h"

#include <utility>

#include "platform/dynamic_library.h"
#include "platform/windows/win32.h"

namespace tickwalk {

ThreadId CurrentThreadId() noexcept { return GetCurrentThreadId(); }

namespace internal {
namespace {

// Fiber-local storage has the only exit hook that needs no DllMain. It also
// runs when another thread deletes the fiber, which is no exit of that thread.
struct ExitHook {
  DWORD thread;
  void (*callback)();
};

void WINAPI RunExitHook(void* value) {
  const std::unique_ptr<ExitHook> hook(static_cast<ExitHook*>(value));
  if (hook && hook->thread == GetCurrentThreadId()) hook->callback();
}

}  // namespace

uintptr_t CurrentThreadKey() noexcept { return GetCurrentThreadId(); }

std::optional<AddressRange> CurrentStackBounds() noexcept {
  ULONG_PTR low = 0;
  ULONG_PTR high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  return AddressRange{low, high};
}

bool ThreadsEndInNull() noexcept { return true; }

bool CallAtThreadExit(void (*callback)()) noexcept {
  static const DWORD slot = FlsAlloc(RunExitHook);
  PinOwnModule();
  std::unique_ptr<ExitHook> hook(new (std::nothrow)
                                     ExitHook{GetCurrentThreadId(), callback});
  return hook && FlsSetValue(slot, hook.get()) != 0 &&
         hook.release() != nullptr;
}

void CallInForkedChild(void (*)()) noexcept {}
void CallAroundFork(void (*)(), void (*)()) noexcept {}
uintptr_t ForkGeneration() noexcept { return 0; }

void PinOwnModule() noexcept {
  static const char kInThisModule = 0;
  HMODULE module = nullptr;
  GetModuleHandleExA(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
      &kInThisModule, &module);
}

std::thread StartCallbackThread(std::function<void()> body) {
  PinOwnModule();
  return std::thread(std::move(body));
}

std::thread StartHelperThread(const char* name, std::function<void()> body) {
  return StartCallbackThread([name, body = std::move(body)] {
    // Others stand still while it holds them, so it must not wait for a CPU.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_HIGHEST);
    if (const auto describe =
            FindSystemFunction<HRESULT WINAPI(HANDLE, PCWSTR)>(
                L"kernel32.dll", "SetThreadDescription")) {
      describe(GetCurrentThread(), ToUtf16(name).c_str());
    }
    body();
  });
}

}  // namespace internal
}  // namespace tickwalk
