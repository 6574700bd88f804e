#include <fcntl.h>
#include <unistd.h>

#include "platform/memory.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/probed_copy.h"

namespace tickwalk::internal {

bool IsReadable(uintptr_t address) noexcept {
  // The kernel reads a path first, and on these systems no more than a page of
  // it. With no valid directory, it then seldom has anything to look up.
  constexpr int kNoDirectory = -1;
  const uintptr_t page = AlignDown(address, kMinPageSize);
  const ErrnoSaver errno_saver;
  return page != 0 &&
         // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions)
         (faccessat(kNoDirectory, ToPointer<const char>(page), F_OK, 0) == 0 ||
          errno != EFAULT);
}

bool CopyWithoutFault(uintptr_t from, void* to, size_t size) noexcept {
  return ProbeAndCopy(from, to, size);
}

}  // namespace tickwalk::internal
