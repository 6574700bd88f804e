#include "process/proc_files.h"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <cctype>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <map>
#include <memory>

#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/posix/descriptor.h"

namespace tickwalk::internal {
namespace {

constexpr uint64_t kExitingFlag = 4;    // The kernel's PF_EXITING.
constexpr uint64_t kNoExecFlag = 0x40;  // And its PF_FORKNOEXEC.

}  // namespace

std::string_view TakeUpTo(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::vector<std::string_view> SplitFields(std::string_view line) {
  std::vector<std::string_view> fields;
  for (size_t start = 0;
       (start = line.find_first_not_of(" \t", start)) != std::string_view::npos;
       start += fields.back().size())
    fields.push_back(
        line.substr(start, line.find_first_of(" \t", start) - start));
  return fields;
}

std::optional<TaskStatus> ParseStatus(std::string_view stat) {
  // "id (name) state ...". The name may hold any character.
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(") ");
  if (close == std::string_view::npos || open >= close) return std::nullopt;
  std::string_view rest = stat.substr(close + 2);
  std::string_view fields[40];  // Numbered as in proc(5).
  for (size_t i = 3; i < std::size(fields); ++i) fields[i] = TakeUpTo(rest);
  if (fields[3].empty()) return std::nullopt;
  const auto time = [&](size_t field) {
    static const Nanos tick =
        Nanos(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
    return std::min<int64_t>(
               static_cast<int64_t>(ToNumber(fields[field]) & INT64_MAX),
               Nanos::max() / tick / 4) *
           tick;
  };
  return TaskStatus{
      .name = std::string(stat.substr(open + 1, close - open - 1)),
      .state = fields[3][0],
      .parent = ToNumber(fields[4]),
      .threads = ToNumber(fields[20]),
      .cpu_time = time(14) + time(15) + time(16) + time(17),
      .started_at = time(22),
      .stack_start = ToNumber(fields[28]),
      .code_start = ToNumber(fields[26]),
      .is_exiting = (ToNumber(fields[9]) & kExitingFlag) != 0,
      .has_called_exec = (ToNumber(fields[9]) & kNoExecFlag) == 0,
      .cpu = ToNumber<int>(fields[39]),
      .user_time = time(14),
      .system_time = time(15)};
}

std::optional<TaskStatus> ReadProcessStatus(uint64_t process) {
  return ParseStatus(
      ProcFile(fmt::format("/proc/{}/stat", process)).ReadText());
}

std::optional<TaskStatus> ReadThreadStatus(uint64_t thread) {
  return ParseStatus(ProcFile(ThreadFilePath(thread, "stat")).ReadText());
}

bool IsGone(uint64_t id) {
  return kill(static_cast<pid_t>(id), 0) != 0 && errno == ESRCH;
}

std::string ThreadFilePath(uint64_t thread, const char* name) {
  return fmt::format("/proc/{0}/task/{0}/{1}", thread, name);
}

std::string ReadStatusField(uint64_t id, const std::string& key) {
  return std::string(
      StatusField(ProcFile(fmt::format("/proc/{}/status", id)).ReadAll(), key));
}

// The line lists the id in each namespace, the innermost last.
uint64_t ReadInnerId(uint64_t id) {
  const std::string ids = ReadStatusField(id, "NSpid");
  const uint64_t inner =
      ToNumber(std::string_view(ids).substr(ids.rfind('\t') + 1));
  return inner != 0 ? inner : id;
}

std::vector<uint64_t> ListIds(const std::string& folder) {
  const auto close = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> entries(opendir(folder.c_str()),
                                                      close);
  std::vector<uint64_t> ids;
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    if (std::isdigit(static_cast<unsigned char>(entry->d_name[0])) != 0)
      ids.push_back(ToNumber(entry->d_name));
  }
  return ids;
}

std::vector<uint64_t> ListThreadsOf(uint64_t process) {
  return ListIds(fmt::format("/proc/{}/task", process));
}

std::optional<ThreadTimes> ParseThreadTimes(const std::string& schedstat) {
  std::string_view rest = schedstat;
  if (rest.empty()) return std::nullopt;
  const auto next = [&rest] { return ToNumber<int64_t>(TakeUpTo(rest)); };
  return ThreadTimes{Nanos(next()), Nanos(next()), next()};
}

std::optional<ThreadTimes> ReadThreadTimes(uint64_t thread) {
  if (const std::optional<ThreadTimes> times = ParseThreadTimes(
          ProcFile(ThreadFilePath(thread, "schedstat")).ReadText()))
    return times;
  const std::optional<TaskStatus> status = ReadThreadStatus(thread);
  if (!status) return std::nullopt;
  return ThreadTimes{status->user_time + status->system_time};
}

namespace {

std::string ReadMaps(uint64_t thread) {
  return ProcFile(fmt::format("/proc/{}/maps", thread)).ReadAll();
}

}  // namespace

std::vector<MemoryMapping> ParseMappings(std::string_view maps) {
  std::vector<MemoryMapping> mappings;
  while (!maps.empty()) {
    // "begin-end rights offset major:minor inode   path"
    std::string_view line = TakeUpTo(maps, '\n');
    MemoryMapping mapping;
    mapping.range.begin = ToNumber<uintptr_t>(TakeUpTo(line, '-'), 16);
    mapping.range.end = ToNumber<uintptr_t>(TakeUpTo(line), 16);
    mapping.rights = TakeUpTo(line);
    mapping.offset = ToNumber(TakeUpTo(line), 16);
    const auto major = ToNumber<uint32_t>(TakeUpTo(line, ':'), 16);
    const auto minor = ToNumber<uint32_t>(TakeUpTo(line), 16);
    mapping.device = makedev(major, minor);
    mapping.inode = ToNumber(TakeUpTo(line));
    mapping.path =
        line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (!mapping.range.empty()) mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::vector<MemoryMapping> ReadMappings(uint64_t thread) {
  return ParseMappings(ReadMaps(thread));
}

std::vector<CodeMapping> ParseCodeMappings(std::string_view maps) {
  struct Load {
    const MemoryMapping* start = nullptr;
    uint64_t last_offset = 0;
  };
  const std::vector<MemoryMapping> all = ParseMappings(maps);
  std::map<std::pair<uint64_t, uint64_t>, Load> loads;
  std::vector<CodeMapping> code;
  size_t with_next = 0;
  const MemoryMapping* start_below = nullptr;
  for (const MemoryMapping& mapping : all) {
    const MemoryMapping* start = nullptr;
    if (mapping.inode != 0) {
      Load& load = loads[{mapping.device, mapping.inode}];
      // Offsets rise within a module, so a lower one begins another copy of it.
      if (load.start == nullptr || mapping.offset < load.last_offset)
        load.start = &mapping;
      load.last_offset = mapping.offset;
      start = load.start;
      for (; with_next < code.size(); ++with_next)
        code[with_next].neighbour_starts.push_back(*start);
    }
    if (mapping.rights.find('x') != std::string::npos) {
      CodeMapping& added = code.emplace_back(CodeMapping{mapping});
      if (start_below != nullptr) added.neighbour_starts = {*start_below};
      if (start != nullptr) added.own_start = *start;
    }
    if (start != nullptr) start_below = start;
  }
  return code;
}

std::vector<CodeMapping> ReadCodeMappings(uint64_t thread) {
  return ParseCodeMappings(ReadMaps(thread));
}

std::string ReadArguments(uint64_t thread) {
  constexpr size_t kMaxSize = 24 << 10;
  const ProcFile file(fmt::format("/proc/{}/cmdline", thread));
  std::string text;
  for (std::string more;
       text.size() < kMaxSize && !(more = file.ReadText()).empty();)
    text += more;
  return text;
}

std::string ReadProgramPath(uint64_t thread) {
  std::error_code error;
  return WithoutDeletedMark(
      std::filesystem::read_symlink(fmt::format("/proc/{}/exe", thread), error)
          .string());
}

// musl's count is of the caller's affinity mask, so ask the kernel. Its list
// reads like "0-3,8-11".
int CountPossibleCpus() {
  const std::string list =
      ProcFile("/sys/devices/system/cpu/possible").ReadText();
  if (list.empty()) return static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  return ToNumber<int>(
             std::string_view(list).substr(list.find_last_of("-,") + 1)) +
         1;
}

size_t ReadMemory(uint64_t thread, uintptr_t from, void* to, size_t size) {
  const iovec local = {to, size};
  const iovec remote = {ToPointer(from), size};
  ssize_t count = MayCall(RiskyCall::kKernelCopy)
                      ? process_vm_readv(static_cast<pid_t>(thread), &local, 1,
                                         &remote, 1, 0)
                      : -1;
  // A sandbox may refuse that call and still allow this file.
  if (count < 0 && errno != EFAULT && errno != ESRCH) {
    const Descriptor file(open(fmt::format("/proc/{}/mem", thread).c_str(),
                               O_RDONLY | O_CLOEXEC));
    count = file ? pread(file.number(), to, size, static_cast<off_t>(from)) : 0;
  }
  return static_cast<size_t>(std::max<ssize_t>(count, 0));
}

size_t ReadPages(uint64_t thread, std::span<const uintptr_t> pages, char* to) {
  if (pages.empty() || !MayCall(RiskyCall::kKernelCopy)) return 0;
  std::vector<iovec> remote;
  remote.reserve(pages.size());
  for (const uintptr_t page : pages)
    remote.push_back({ToPointer(page), kMinPageSize});
  const iovec local = {static_cast<void*>(to), pages.size() * kMinPageSize};
  const ssize_t count = process_vm_readv(static_cast<pid_t>(thread), &local, 1,
                                         remote.data(), remote.size(), 0);
  return static_cast<size_t>(std::max<ssize_t>(count, 0)) / kMinPageSize;
}

MemoryReader ReaderOf(uint64_t thread) {
  return [thread](uintptr_t from, void* to, size_t size) {
    return ReadMemory(thread, from, to, size);
  };
}

std::string ReadSetting(const std::string& path) {
  const std::string text = ProcFile("/proc/sys/" + path).ReadText();
  return text.substr(0, text.find('\n'));
}

}  // namespace tickwalk::internal
