// procfs.h refuses 64-bit file offsets in a 32-bit program, and g++ asks for
// them by default.
#undef _FILE_OFFSET_BITS

#include "platform/posix/system.h"

#include <procfs.h>
#include <sys/lwp.h>
#include <thread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/guarded_call.h"
#include "platform/elf/loader.h"
#include "platform/posix/cpu_clock.h"
#include "platform/posix/thread_table.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk {

// A thread and its lightweight process have the same number.
ThreadId CurrentThreadId() noexcept { return thr_self(); }

namespace internal {
namespace {

constexpr char kThreads[] = "/proc/self/lwp";

std::optional<lwpsinfo_t> ReadInfo(const std::filesystem::path& folder) {
  lwpsinfo_t info;
  std::ifstream file(folder / "lwpsinfo", std::ios::binary);
  return file.read(reinterpret_cast<char*>(&info), sizeof info)
             ? std::optional(info)
             : std::nullopt;
}

}  // namespace

std::optional<AddressRange> CurrentStackBounds() noexcept {
  stack_t stack;  // Its ss_sp is the top.
  if (thr_stksegment(&stack) != 0) return std::nullopt;
  return AddressRange{ToAddress(stack.ss_sp) - stack.ss_size,
                      ToAddress(stack.ss_sp)};
}

bool SendTickSignal(ThreadId thread, int signal) noexcept {
  return thr_kill(static_cast<thread_t>(thread), signal) != ESRCH;
}

SignalOrigin ClassifySignal(const siginfo_t& info,
                            Interruption* /*tick*/) noexcept {
  return info.si_code == SI_LWP && info.si_pid == getpid()
             ? SignalOrigin::kEither
             : SignalOrigin::kHost;
}

void SetUpHelperThread(const char* /*name*/) noexcept {}

std::vector<ThreadEntry> ReadThreadTable() {
  std::vector<ThreadEntry> table;
  std::error_code error;
  for (const auto& folder :
       std::filesystem::directory_iterator(kThreads, error)) {
    // O is on a processor, and R is waiting for one.
    if (const std::optional<lwpsinfo_t> info = ReadInfo(folder.path())) {
      table.push_back({static_cast<ThreadId>(info->pr_lwpid),
                       {},
                       info->pr_sname == 'O' || info->pr_sname == 'R'});
    }
  }
  return table;
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  return ValueOrEmpty([thread]() -> std::optional<Nanos> {
    const std::optional<lwpsinfo_t> info =
        ReadInfo(std::filesystem::path(kThreads) / std::to_string(thread));
    return info ? std::optional(ToNanos(info->pr_time)) : std::nullopt;
  });
}

ProcessStart QueryProcessStart() noexcept { return {}; }

std::string ExecutableLink() { return "/proc/self/object/a.out"; }

}  // namespace internal
}  // namespace tickwalk
