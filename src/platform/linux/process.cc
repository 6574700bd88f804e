#include <sched.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <string_view>

#include "platform/elf/loader.h"
#include "platform/linux/proc_file.h"
#include "platform/posix/errno_saver.h"

namespace tickwalk::internal {

ProcessStart QueryProcessStart() noexcept {
  const ErrnoSaver errno_saver;
  return {getauxval(AT_ENTRY), getauxval(AT_BASE), getauxval(AT_SYSINFO_EHDR),
          reinterpret_cast<uintptr_t>(&clone)};
}

std::string ExecutableLink() { return "/proc/self/exe"; }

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
      std::string_view line(unread.data(), end);
      constexpr std::string_view kDeleted = " (deleted)";
      if (line.ends_with(kDeleted)) line.remove_suffix(kDeleted.size());
      return std::string(line.substr(std::min(line.find('/'), line.size())));
    }
  }
  return {};
}

}  // namespace tickwalk::internal
