#ifndef TICKWALK_PROCESS_PROC_FILES_H_
#define TICKWALK_PROCESS_PROC_FILES_H_

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/memory_reader.h"
#include "model/memory_mapping.h"

// What the kernel shows of other processes. A process chooses its own names, so
// no text here is trusted. An id may be a thread's wherever it is called that.
namespace tickwalk::internal {

// Takes the text up to `end`, and that character.
std::string_view TakeUpTo(std::string_view& text, char end = ' ');
// The words between spaces and tabs.
std::vector<std::string_view> SplitFields(std::string_view line);

// The number that starts the text, or 0.
template <typename Number = uint64_t>
Number ToNumber(std::string_view text, int base = 10) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

struct TaskStatus {
  std::string name;
  char state = 0;  // As in `ps`.
  uint64_t parent = 0;
  uint64_t threads = 0;
  Nanos cpu_time{};    // With that of the children that it has waited for.
  Nanos started_at{};  // Since the system started.
  uint64_t stack_start = 0;  // It changes with each exec.
  // 0 until an exec is complete, and 1 if this user may not look into it.
  uint64_t code_start = 0;
  bool is_exiting = false;
  bool has_called_exec = false;  // Since its process was forked.
  int cpu = 0;                   // That it last ran on.
  // Its own parts of `cpu_time`, each in steps of 10 ms.
  Nanos user_time{};
  Nanos system_time{};

  // A main thread stays as a zombie until the other threads have ended.
  bool has_ended() const {
    return (state == 'Z' && threads <= 1) || state == 'X';
  }
};
std::optional<TaskStatus> ParseStatus(std::string_view stat);
// Both are unset if it is gone.
std::optional<TaskStatus> ReadProcessStatus(uint64_t process);
std::optional<TaskStatus> ReadThreadStatus(uint64_t thread);

// Whether no process or thread has this id.
bool IsGone(uint64_t id);

std::string ThreadFilePath(uint64_t thread, const char* name);
// A line of /proc/ID/status, or empty.
std::string ReadStatusField(uint64_t id, const std::string& key);
// The id that it has in its own namespace, as in a container.
uint64_t ReadInnerId(uint64_t id);

// The numbered entries of a folder: processes, or one's threads.
std::vector<uint64_t> ListIds(const std::string& folder);
std::vector<uint64_t> ListThreadsOf(uint64_t process);

struct ThreadTimes {
  Nanos cpu{};  // While the thread runs, this lags by up to a kernel tick.
  Nanos runnable{};
  int64_t turns = 0;  // On a CPU.
};
std::optional<ThreadTimes> ParseThreadTimes(const std::string& schedstat);
// Unset if it is gone. Where the system has no schedstat, as under gVisor, it
// has only the CPU time, in steps of 10 ms.
std::optional<ThreadTimes> ReadThreadTimes(uint64_t thread);

std::vector<MemoryMapping> ParseMappings(std::string_view maps);
std::vector<MemoryMapping> ReadMappings(uint64_t thread);

std::vector<CodeMapping> ParseCodeMappings(std::string_view maps);
std::vector<CodeMapping> ReadCodeMappings(uint64_t thread);

// The arguments, each ending in a NUL, or the title that the process has set.
std::string ReadArguments(uint64_t thread);
// Empty if this user may not know.
std::string ReadProgramPath(uint64_t thread);

// One more than the highest number that a CPU can have here.
int CountPossibleCpus();

// Copies up to `size` bytes, as far as they are readable, and returns how many.
size_t ReadMemory(uint64_t thread, uintptr_t from, void* to, size_t size);
MemoryReader ReaderOf(uint64_t thread);
// Copies pages of kMinPageSize in one call, up to the first that cannot be
// read. Returns how many.
size_t ReadPages(uint64_t thread, std::span<const uintptr_t> pages, char* to);

// The first line of a file under /proc/sys, or empty.
std::string ReadSetting(const std::string& path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_PROC_FILES_H_
