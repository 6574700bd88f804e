#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "platform/signal_stack.h"

namespace tickwalk::internal {

void AdviseSignalStacks(AddressRange block, size_t stride) noexcept {
  void* const start = ToPointer(block.begin);
  // After the host's mlockall(MCL_FUTURE) the block would use up its locked
  // memory. This advice is refused for locked pages, and else does nothing.
  if (madvise(start, block.size(), MADV_DONTNEED) != 0 && errno == EINVAL)
    munlock(start, block.size());
  if (block.size() == stride) return;
  madvise(start, block.size(), MADV_NOHUGEPAGE);
  constexpr int kInstallGuard = 102;  // From Linux 6.13.
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  for (uintptr_t guard = block.begin + stride;
       guard < block.end &&
       madvise(ToPointer(guard), page, kInstallGuard) == 0;)
    guard += stride;
}

}  // namespace tickwalk::internal
