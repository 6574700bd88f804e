#include "platform/thread_list.h"

#include <sys/prctl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <system_error>

#include "base/address.h"
#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/linux/thread_clock.h"
#include "platform/posix/cpu_clock.h"

// From glibc 2.32. It spares a short program the cost of looking in /proc.
extern "C" [[gnu::weak]] const char kIsSingleThreaded __asm__(
    "__libc_single_threaded");

namespace tickwalk::internal {

Status ListThreads(std::vector<ThreadId>* threads) {
  if (&kIsSingleThreaded != nullptr &&
      LoadForeign<char>(ToAddress(&kIsSingleThreaded)) != 0) {
    threads->assign(1, CurrentThreadId());
    return {};
  }
  const ProcFile tasks(kOwnTasks);
  if (!tasks.is_open()) {
    return {StatusCode::kSystemError,
            std::string("cannot list threads in ") + kOwnTasks + ": " +
                std::generic_category().message(errno)};
  }
  threads->clear();
  // In the kernel's linux_dirent64.
  constexpr size_t kLengthOffset = 16;
  constexpr size_t kNameOffset = 19;
  for (std::string records;
       !(records = tasks.ReadDirectoryRecords()).empty();) {
    uint16_t length = 0;
    for (size_t at = 0; at < records.size(); at += length) {
      std::memcpy(&length, &records[at + kLengthOffset], sizeof length);
      if (const ThreadId thread =
              std::strtoull(&records[at + kNameOffset], nullptr, 10))
        threads->push_back(thread);
    }
  }
  return {};
}

bool ThreadExists(ThreadId thread) noexcept {
  return ProcessHasThread(CurrentProcessId(), thread);
}

std::string ThreadName(ThreadId thread) {
  std::string name = ReadTaskFile(thread, "comm");
  if (!name.empty()) name.pop_back();  // The newline.
  return name;
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  return ReadClock(ThreadClock(thread, CpuClock::kScheduler));
}

ShortName CurrentThreadName() noexcept {
  ShortName name = {};
  if (MayCall(RiskyCall::kPrctl)) syscall(SYS_prctl, PR_GET_NAME, name.data());
  return name;
}

ThreadActivity QueryThreadActivity(ThreadId thread, int signal) {
  const std::string status = ReadTaskFile(thread, "status");
  return {status.empty() || StatusField(status, "State").starts_with('R'),
          MaskHolds(StatusField(status, "SigBlk"), signal),
          MaskHolds(StatusField(status, "SigPnd"), signal)};
}

}  // namespace tickwalk::internal
