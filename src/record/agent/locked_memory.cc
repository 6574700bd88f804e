#include "record/agent/locked_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <vector>

#include "base/guarded_call.h"
#include "platform/linux/proc_file.h"
#include "platform/posix/stack_attributes.h"
#include "platform/signal_stack.h"
#include "record/agent/agent.h"

// The linker defines these two.
extern "C" [[gnu::visibility("hidden")]] const char kAgentStart[] __asm__(
    "__ehdr_start");
extern "C" [[gnu::visibility("hidden")]] const char kAgentEnd[] __asm__("_end");

namespace tickwalk::internal {
namespace {

constinit AddressRange own_thread_stack;

std::vector<AddressRange> ListOwnMemory() {
  std::vector<AddressRange> own = ListSignalStackBlocks();
  own.insert(own.end(), {SharedMemory(),
                         own_thread_stack,
                         {ToAddress(kAgentStart), ToAddress(kAgentEnd)}});
  const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  for (AddressRange& range : own)
    range = {AlignDown(range.begin, page_size), AlignUp(range.end, page_size)};
  std::ranges::sort(own, {}, &AddressRange::begin);
  return own;
}

// All that can be read, written or run, and is not the agent's.
std::vector<AddressRange> ListHostMemory(const std::vector<AddressRange>& own) {
  std::vector<AddressRange> host;
  const std::string maps = ProcFile("/proc/thread-self/maps").ReadAll();
  for (size_t at = 0, end = 0; (end = maps.find('\n', at)) != std::string::npos;
       at = end + 1) {
    AddressRange range;
    char rights[4] = {};
    if (std::sscanf(maps.substr(at, end - at).c_str(),
                    "%" SCNxPTR "-%" SCNxPTR " %3s", &range.begin, &range.end,
                    rights) != 3 ||
        std::string_view(rights) == "---")
      continue;
    // The kernel may have joined one of the host's mappings to the agent's.
    for (const AddressRange& part : own) {
      if (part.end <= range.begin || part.begin >= range.end) continue;
      if (part.begin > range.begin) host.push_back({range.begin, part.begin});
      range.begin = std::min(part.end, range.end);
    }
    if (!range.empty()) host.push_back(range);
  }
  return host;
}

bool LockEach(const std::vector<AddressRange>& ranges, int flags) {
  rlimit limit = {};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  uint64_t total = 0;
  for (const AddressRange& range : ranges) total += range.size();
  if (ranges.empty() || total > limit.rlim_cur) return false;
  // Like mlockall, this passes over pages that cannot be brought in.
  for (const AddressRange& range : ranges) {
    if ((flags & MCL_ONFAULT) != 0) {
      constexpr int kOnFault = 1;
      syscall(SYS_mlock2, range.begin, range.size(), kOnFault);
    } else {
      mlock(ToPointer(range.begin), range.size());
    }
  }
  return true;
}

}  // namespace

int LockHostMemory(int (*lock_all)(int), int flags) noexcept {
  const int errno_before = errno;
  const int result = lock_all(flags);
  if ((flags & MCL_CURRENT) == 0 || (result != 0 && errno != ENOMEM))
    return result;
  const bool is_locked = ValueOrEmpty([&] {
                           const std::vector<AddressRange> own =
                               ListOwnMemory();
                           if (result != 0) {
                             return LockEach(ListHostMemory(own), flags) &&
                                    ((flags & MCL_FUTURE) == 0 ||
                                     lock_all(flags & ~MCL_CURRENT) == 0);
                           }
                           for (const AddressRange& range : own)
                             munlock(ToPointer(range.begin), range.size());
                           return true;
                         }) ||
                         result == 0;
  errno = is_locked ? errno_before : ENOMEM;
  return is_locked ? 0 : -1;
}

void NoteOwnThread(pthread_t thread) noexcept {
  pthread_attr_t attributes;
  if (pthread_getattr_np(thread, &attributes) == 0)
    own_thread_stack = TakeStackBounds(&attributes).value_or(AddressRange());
}

}  // namespace tickwalk::internal
