#include "platform/thread_wait.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/address.h"
#include "platform/linux/kernel_copy.h"
#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/memory.h"
#include "platform/posix/cpu_clock.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {

// The file holds "running", or the call's number, its arguments, sp and pc.
ThreadWait ParseWait(const std::string& text) {
  const size_t before_pc = text.rfind(' ');
  if (before_pc == std::string::npos) return {};
  const auto address_after = [&text](size_t space) {
    return static_cast<uintptr_t>(std::strtoull(&text[space + 1], nullptr, 16));
  };
  const uintptr_t sp = address_after(text.rfind(' ', before_pc - 1));
  // A thread that has exited, or one of the kernel's workers, shows zeros.
  char* rest = nullptr;
  ThreadWait wait = {sp != 0, std::strtol(text.c_str(), &rest, 10), sp,
                     address_after(before_pc)};
  for (uintptr_t& argument : wait.arguments)
    argument = static_cast<uintptr_t>(std::strtoull(rest, &rest, 16));
  return wait;
}

const char* WhyWaitsAreHidden() {
  // An emulator shows its own registers, which are far from this frame.
  constexpr uintptr_t kMaxDistance = 64 << 10;
  const uintptr_t here = ToAddress(__builtin_frame_address(0));
  if (here - ParseWait(ReadTaskFile(CurrentThreadId(), "syscall")).sp >
      kMaxDistance)
    return "/proc/self/task/TID/syscall is refused or missing";
  char byte = 0;
  return CopyReadablePart(here, &byte, 1) == 1 ? nullptr
                                               : "process_vm_readv is refused";
}

ThreadWait QueryThreadWait(ThreadId thread, bool is_hidden) {
  const std::string text = is_hidden ? "" : ReadTaskFile(thread, "syscall");
  if (!text.empty()) return ParseWait(text);
  // The file is refused once the process has changed its user.
  const std::string status = ReadTaskFile(thread, "status");
  const std::string_view state = StatusField(status, "State");
  return {.is_waiting = state.starts_with('S') || state.starts_with('D')};
}

std::string SystemCallName(long number) {
  struct Call {
    long number;
    const char* name;
  };
  static constexpr Call kCalls[] = {
      {ThreadWait::kNoCall, "none"},
#include "waiting_calls.inc"
  };
  for (const Call& call : kCalls) {
    if (call.number == number) return call.name;
  }
  return std::to_string(number);
}

std::optional<Nanos> ThreadRunnableTime(ThreadId thread) {
  // CPU time, runnable time and turns on a CPU. All are 0 if they are not kept.
  const std::string text = ReadTaskFile(thread, "schedstat");
  const size_t space = text.find(' ');
  if (space == std::string::npos || text == "0 0 0\n") return std::nullopt;
  return Nanos(std::strtoll(&text[space], nullptr, 10));
}

Nanos ThreadAge(ThreadId thread) {
  // The 22nd field is its start. The second, its name, may hold spaces.
  const std::string text = ReadTaskFile(thread, "stat");
  size_t space = text.rfind(')');
  for (int field = 2; field < 22 && space != std::string::npos; ++field)
    space = text.find(' ', space + 1);
  const std::optional<Nanos> now = ReadClock(CLOCK_BOOTTIME);
  if (space == std::string::npos || !now) return {};
  const Nanos unit = Nanos(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  const Nanos start = (std::strtoll(&text[space], nullptr, 10) + 1) * unit;
  return std::max(*now - start, Nanos());
}

bool AnyProcessHasThread(ThreadId thread) {
  struct stat folder = {};
  return stat(("/proc/" + std::to_string(thread)).c_str(), &folder) == 0;
}

size_t CountThreads() noexcept {
  // A folder has two links, and one more for each folder in it.
  struct stat folder = {};
  return stat(kOwnTasks, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

size_t CopyReadablePart(uintptr_t from, void* to, size_t size) noexcept {
  MarkInitialized(to, size);
  const long copied =
      MayCall(RiskyCall::kKernelCopy) ? CopyByKernel(from, to, size) : -1;
  return copied > 0 ? static_cast<size_t>(copied) : 0;
}

}  // namespace tickwalk::internal
