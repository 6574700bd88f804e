#include "platform/hints.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/address.h"

namespace tickwalk::internal {

void PreferHugePages(void* block, size_t size) noexcept {
  // malloc gives so large a block a mapping of its own, so the advice ends with
  // it.
  constexpr size_t kSmallest = 32 << 20;
  constexpr size_t kHugePage = 2 << 20;
  if (size < kSmallest) return;
  const uintptr_t begin = AlignUp(ToAddress(block), kHugePage);
  madvise(ToPointer(begin),
          AlignDown(ToAddress(block) + size, kHugePage) - begin, MADV_HUGEPAGE);
}

void AvoidHugePages(void* block, size_t size) noexcept {
  madvise(block, size, MADV_NOHUGEPAGE);
}

// Linux keeps the pages all the same, since they are not on the disk yet.
void StartWritingToDisk(int file, uint64_t offset, uint64_t size) noexcept {
  posix_fadvise(file, static_cast<off_t>(offset), static_cast<off_t>(size),
                POSIX_FADV_DONTNEED);
}

}  // namespace tickwalk::internal
