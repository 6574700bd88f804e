#include "platform/thread_list.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <system_error>

#include "platform/linux/proc_file.h"
#include "platform/linux/thread_clock.h"
#include "platform/posix/cpu_clock.h"

namespace tickwalk::internal {
namespace {

constexpr char kTasks[] = "/proc/self/task";

std::string ReadTaskFile(ThreadId thread, const char* name) {
  return ProcFile(std::string(kTasks) + "/" + std::to_string(thread) + "/" +
                  name)
      .ReadText();
}

}  // namespace

Status ListThreads(std::vector<ThreadId>* threads) {
  const ProcFile tasks(kTasks);
  if (!tasks.is_open()) {
    return {StatusCode::kSystemError,
            std::string("cannot list threads in ") + kTasks + ": " +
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
  return thread <= INT32_MAX &&
         syscall(SYS_tgkill, getpid(), static_cast<pid_t>(thread), 0) == 0;
}

std::string ThreadName(ThreadId thread) {
  std::string name = ReadTaskFile(thread, "comm");
  if (!name.empty()) name.pop_back();  // The newline.
  return name;
}

std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept {
  return ReadClock(ThreadClock(thread, CpuClock::kScheduler));
}

ThreadActivity QueryThreadActivity(ThreadId thread, int signal) {
  // "tid (name) state", 28 more fields, then the mask of the low 31 signals.
  const std::string stat = ReadTaskFile(thread, "stat");
  const size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return {};
  size_t field = name_end + 2;
  const bool runnable = stat[field] == 'R';
  for (int i = 0; i < 29 && field != 0; ++i) field = stat.find(' ', field) + 1;
  const uint64_t blocked =
      field != 0 ? std::strtoull(stat.c_str() + field, nullptr, 10) : 0;
  return {runnable, signal < 32 && ((blocked >> (signal - 1)) & 1) != 0};
}

}  // namespace tickwalk::internal
