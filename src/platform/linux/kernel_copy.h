#ifndef TICKWALK_PLATFORM_LINUX_KERNEL_COPY_H_
#define TICKWALK_PLATFORM_LINUX_KERNEL_COPY_H_

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/address.h"

namespace tickwalk::internal {

// Has the kernel copy this process's memory, as far as it is readable. Returns
// how much, or -1 with errno set. Signal-safe.
inline long CopyByKernel(uintptr_t from, void* to, size_t size) noexcept {
  const iovec local = {to, size};
  const iovec remote = {ToPointer(from), size};
  // By thread: the process's id stops working once its first thread exits.
  return syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1UL,
                 &remote, 1UL, 0UL);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_KERNEL_COPY_H_
