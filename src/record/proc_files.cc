#include "record/proc_files.h"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <charconv>
#include <iterator>
#include <memory>

#include "platform/linux/proc_file.h"

namespace tickwalk::internal {
namespace {

// Takes the text up to `end`, and that character.
std::string_view Take(std::string_view& text, char end = ' ') {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

template <typename Number = uint64_t>
Number ToNumber(std::string_view text, int base = 10) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

}  // namespace

std::optional<TaskStatus> ParseStatus(std::string_view stat) {
  // "id (name) state ...". The name may hold any character.
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(") ");
  if (close == std::string_view::npos || open >= close) return std::nullopt;
  std::string_view rest = stat.substr(close + 2);
  std::string_view fields[29];  // Numbered as in proc(5).
  for (size_t i = 3; i < std::size(fields); ++i) fields[i] = Take(rest);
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
      .stack_start = ToNumber(fields[28])};
}

std::optional<TaskStatus> ReadProcessStatus(uint64_t process) {
  return ParseStatus(
      ProcFile(fmt::format("/proc/{}/stat", process)).ReadText());
}

std::optional<TaskStatus> ReadThreadStatus(uint64_t thread) {
  return ParseStatus(ProcFile(ThreadFilePath(thread, "stat")).ReadText());
}

std::string ThreadFilePath(uint64_t thread, const char* name) {
  return fmt::format("/proc/{0}/task/{0}/{1}", thread, name);
}

std::string ReadStatusField(uint64_t id, const std::string& key) {
  return std::string(
      StatusField(ProcFile(fmt::format("/proc/{}/status", id)).ReadAll(), key));
}

std::vector<uint64_t> ListIds(const std::string& folder) {
  const auto close = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> entries(opendir(folder.c_str()),
                                                      close);
  std::vector<uint64_t> ids;
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    if (const uint64_t id = ToNumber(entry->d_name)) ids.push_back(id);
  }
  return ids;
}

std::vector<uint64_t> ListThreadsOf(uint64_t process) {
  return ListIds(fmt::format("/proc/{}/task", process));
}

std::optional<ThreadTimes> ParseThreadTimes(const std::string& schedstat) {
  std::string_view rest = schedstat;
  if (rest.empty()) return std::nullopt;
  const auto next = [&rest] { return ToNumber<int64_t>(Take(rest)); };
  return ThreadTimes{Nanos(next()), Nanos(next()), next()};
}

std::vector<CodeMapping> ParseCodeMappings(std::string_view maps) {
  std::vector<CodeMapping> mappings;
  while (!maps.empty()) {
    // "begin-end rights offset major:minor inode   path"
    std::string_view line = Take(maps, '\n');
    CodeMapping mapping;
    mapping.range.begin = ToNumber<uintptr_t>(Take(line, '-'), 16);
    mapping.range.end = ToNumber<uintptr_t>(Take(line), 16);
    if (Take(line).find('x') == std::string_view::npos || mapping.range.empty())
      continue;
    mapping.offset = ToNumber(Take(line), 16);
    const auto major = ToNumber<uint32_t>(Take(line, ':'), 16);
    const auto minor = ToNumber<uint32_t>(Take(line), 16);
    mapping.device = makedev(major, minor);
    mapping.inode = ToNumber(Take(line));
    mapping.path =
        line.substr(std::min(line.find_first_not_of(' '), line.size()));
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::vector<CodeMapping> ReadCodeMappings(uint64_t thread) {
  return ParseCodeMappings(
      ProcFile(fmt::format("/proc/{}/maps", thread)).ReadAll());
}

size_t ReadMemory(uint64_t thread, uintptr_t from, void* to, size_t size) {
  const iovec local = {to, size};
  const iovec remote = {ToPointer(from), size};
  return static_cast<size_t>(std::max<ssize_t>(
      process_vm_readv(static_cast<pid_t>(thread), &local, 1, &remote, 1, 0),
      0));
}

std::string ReadSetting(const std::string& path) {
  const std::string text = ProcFile("/proc/sys/" + path).ReadText();
  return text.substr(0, text.find('\n'));
}

}  // namespace tickwalk::internal
