// A system or CPU that tickwalk cannot sample. Hosts build and run: Start says
// so, and every walk is spoiled.
#include <atomic>
#include <utility>

#include "platform/context.h"
#include "platform/dynamic_library.h"
#include "platform/interrupt.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk {

ThreadId CurrentThreadId() noexcept {
  static thread_local const char marker = 0;
  return internal::ToAddress(&marker);
}

void RefreshModules() noexcept {}

namespace internal {
namespace {

Status Unsupported() {
  return {StatusCode::kUnsupported,
          "tickwalk cannot sample on " TICKWALK_TARGET_NAME};
}

}  // namespace

Status EnableInterrupts(int /*signal*/, InterruptHandler /*handler*/) {
  return Unsupported();
}
Status ListThreads(std::vector<ThreadId>* /*threads*/) { return Unsupported(); }
int ResolveSignal(int option) noexcept { return option; }
int ResolveQuietSignal(int option) noexcept { return option; }
void DisableInterrupts(int /*signal*/, bool /*undelivered*/) noexcept {}
void ResetInterrupts() noexcept {}
bool ReceivesInterrupts(int /*signal*/) noexcept { return true; }
bool Interrupt(ThreadId /*thread*/, int /*signal*/) noexcept { return false; }

void ReadContext(const void* /*context*/,
                 RegisterFile* /*registers*/) noexcept {}
bool IsReadable(uintptr_t /*address*/) noexcept { return false; }
bool CopyWithoutFault(uintptr_t /*from*/, void* /*to*/,
                      size_t /*size*/) noexcept {
  return false;
}
AddressRange QueryStackRegion(uintptr_t /*sp*/) noexcept { return {}; }

std::vector<Module> ListPermanentModules() { return {}; }
bool FindUnloadableModule(uintptr_t /*pc*/, Module* /*module*/) noexcept {
  return false;
}
bool DescribeUnloadableModule(uintptr_t /*pc*/, ModuleNote* /*note*/) noexcept {
  return false;
}
bool ListModuleFiles(uint64_t* /*version*/,
                     std::vector<ModuleFile>* /*files*/) {
  return false;
}
void PinOwnModule() noexcept {}

uintptr_t CurrentThreadKey() noexcept {
  return static_cast<uintptr_t>(CurrentThreadId());
}
uintptr_t SampledThreadKey() noexcept { return CurrentThreadKey(); }
ThreadId SampledThreadId() noexcept { return CurrentThreadId(); }
std::optional<AddressRange> CurrentStackBounds() noexcept {
  return std::nullopt;
}
bool ThreadsEndInNull() noexcept { return false; }
bool CallAtThreadExit(void (*)()) noexcept { return false; }
void CallInForkedChild(void (*)()) noexcept {}
void CallAroundFork(void (*)(), void (*)()) noexcept {}
uintptr_t ForkGeneration() noexcept { return 0; }
std::thread StartCallbackThread(std::function<void()> body) {
  return std::thread(std::move(body));
}
std::thread StartHelperThread(const char* /*name*/,
                              std::function<void()> body) {
  return std::thread(std::move(body));
}

uint64_t CurrentProcessId() noexcept { return 0; }
bool ThreadExists(ThreadId /*thread*/) noexcept { return true; }
std::string ThreadName(ThreadId /*thread*/) { return {}; }
std::optional<Nanos> ThreadCpuTime(ThreadId /*thread*/) noexcept {
  return std::nullopt;
}
ShortName CurrentThreadName() noexcept { return {}; }
Nanos ProcessCpuTime() noexcept { return {}; }
ThreadActivity QueryThreadActivity(ThreadId /*thread*/, int /*signal*/) {
  return {};
}

}  // namespace internal
}  // namespace tickwalk
