#include <sched.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "platform/elf/loader.h"
#include "platform/linux/proc_file.h"
#include "platform/memory.h"
#include "platform/posix/errno_saver.h"

// The loader's `struct r_debug`, under glibc's name and musl's. Its second word
// heads the list of modules.
extern "C" [[gnu::weak]] const uintptr_t kGlibcDebug[] __asm__("_r_debug");
extern "C"
    [[gnu::weak]] const uintptr_t* const kMuslDebug __asm__("_dl_debug_addr");

namespace tickwalk::internal {

ProcessStart QueryProcessStart() noexcept {
  const ErrnoSaver errno_saver;
  const uintptr_t* debug = &kMuslDebug != nullptr ? kMuslDebug : kGlibcDebug;
  return {getauxval(AT_ENTRY), getauxval(AT_BASE), getauxval(AT_SYSINFO_EHDR),
          reinterpret_cast<uintptr_t>(&clone), debug != nullptr ? debug[1] : 0};
}

std::string ExecutableLink() { return "/proc/self/exe"; }

namespace {

std::string WithoutDeletedMark(std::string_view path) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  return std::string(path);
}

}  // namespace

// Where the loader was run as a command, the link leads to that.
std::string ExecutablePath() {
  std::string path(PATH_MAX, '\0');
  const ssize_t size =
      getauxval(AT_BASE) != 0
          ? readlink("/proc/self/exe", path.data(), path.size())
          : 0;
  return WithoutDeletedMark(
      {path.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))});
}

std::string MappedFilePath(uintptr_t address) {
  const ProcFile maps("/proc/thread-self/maps");
  std::string unread;
  for (std::string more; !(more = maps.ReadText()).empty();) {
    unread += more;
    for (size_t end = 0; (end = unread.find('\n')) != std::string::npos;
         unread.erase(0, end + 1)) {
      AddressRange range;
      const int fields = std::sscanf(unread.c_str(), "%" SCNxPTR "-%" SCNxPTR,
                                     &range.begin, &range.end);
      if (fields != 2 || !range.Contains(address)) continue;
      const std::string_view line(unread.data(), end);
      return WithoutDeletedMark(
          line.substr(std::min(line.find('/'), line.size())));
    }
  }
  return {};
}

uint64_t ResidentBytes(uint64_t process) {
  const std::string status =
      ProcFile("/proc/" + std::to_string(process) + "/status").ReadText();
  return std::strtoull(std::string(StatusField(status, "RssAnon")).c_str(),
                       nullptr, 10)
         << 10;
}

}  // namespace tickwalk::internal
