// What only Linux has. Signal frames are crossed by their tables, or not at
// all.
#include <cerrno>

#include "platform/context.h"
#include "platform/memory.h"
#include "platform/perf_events.h"
#include "platform/perf_file.h"
#include "platform/sandbox.h"
#include "platform/signal_stack.h"
#include "platform/thread.h"
#include "platform/thread_births.h"
#include "platform/thread_list.h"
#include "platform/thread_timer.h"
#include "platform/thread_wait.h"
#include "platform/wait_call.h"

namespace tickwalk::internal {

Status PerfFile::Create(const std::string& /*prefix*/,
                        const std::string& /*suffix*/, bool /*announce*/,
                        std::unique_ptr<PerfFile>* /*file*/) {
  return {StatusCode::kUnsupported, "perf's files are for Linux alone"};
}

Status PerfEvents::Open(int /*signal*/, int /*lowest_tag*/,
                        std::unique_ptr<PerfEvents>* /*events*/) {
  return {StatusCode::kUnsupported, "this system has no perf events"};
}

std::unique_ptr<ThreadBirths> ThreadBirths::Open() { return nullptr; }

std::optional<SignalFrameLayout> MatchSignalTrampoline(
    MemoryView& /*code*/, uintptr_t /*pc*/) noexcept {
  return std::nullopt;
}
size_t ContextSize() noexcept { return 0; }

void AskForPromptWakeUps() noexcept {}
void CheckSandbox(bool /*wants_perf_events*/) {}
void AdviseSignalStacks(AddressRange /*block*/, size_t /*stride*/) noexcept {}

size_t TimerBudget() noexcept { return 0; }
void ThreadTimer::Delete() const noexcept {}

bool ThreadTimer::Create(ThreadId /*thread*/, bool /*is_wall*/,
                         int /*signal*/) noexcept {
  errno = ENOTSUP;
  return false;
}

bool ThreadTimer::Arm(Nanos /*first*/, Nanos /*interval*/) const noexcept {
  return false;
}
bool ThreadTimer::HasLostThread() const noexcept { return false; }
Nanos KernelTickLength() noexcept { return std::chrono::milliseconds(10); }
TimePoint CoarseNow() noexcept { return Clock::now(); }
CpuUse ReadCpuUse(ThreadId /*thread*/) noexcept { return {}; }

const char* WhyWaitsAreHidden() {
  return "only Linux shows where a thread waits";
}
ThreadWait QueryThreadWait(ThreadId thread, bool /*is_hidden*/) {
  return {.is_waiting = !QueryThreadActivity(thread, 0).runnable};
}
std::string SystemCallName(long /*number*/) { return {}; }
WaitCall DecodeWaitCall(ThreadId /*thread*/, const ThreadWait& /*wait*/,
                        const MemoryReader& /*read*/) {
  return {};
}
const LockLayout* GlibcLockLayout() { return nullptr; }
std::optional<Nanos> ThreadRunnableTime(ThreadId /*thread*/) {
  return std::nullopt;
}
Nanos ThreadAge(ThreadId /*thread*/) { return {}; }
bool AnyProcessHasThread(ThreadId /*thread*/) { return false; }
uint64_t ResidentBytes(uint64_t /*process*/) { return 0; }
size_t CountThreads() noexcept { return 0; }
size_t CopyReadablePart(uintptr_t /*from*/, void* /*to*/,
                        size_t /*size*/) noexcept {
  return 0;
}

}  // namespace tickwalk::internal
