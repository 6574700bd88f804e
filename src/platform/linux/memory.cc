#include "platform/memory.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/address.h"
#include "platform/linux/kernel_copy.h"
#include "platform/linux/seccomp.h"
#include "platform/posix/errno_saver.h"
#include "platform/posix/probed_copy.h"

// Raw system calls throughout: sanitizers check the arguments of libc's
// wrappers.
namespace tickwalk::internal {

bool IsReadable(uintptr_t address) noexcept {
  // The kernel reads the new mask before it rejects the operation, and every
  // sandbox allows this call. A null mask would not be read at all.
  constexpr int kNoSuchOperation = -1;
  const uintptr_t page = AlignDown(address, kMinPageSize);
  const ErrnoSaver errno_saver;
  return page != 0 &&
         syscall(SYS_rt_sigprocmask, kNoSuchOperation, page, nullptr,
                 _NSIG / 8) != 0 &&
         errno == EINVAL;
}

bool CopyWithoutFault(uintptr_t from, void* to, size_t size) noexcept {
  static constinit std::atomic<bool> kernel_copies{true};
  MarkInitialized(to, size);
  if (kernel_copies.load(std::memory_order_relaxed)) {
    const ErrnoSaver errno_saver;
    const long copied =
        MayCall(RiskyCall::kKernelCopy) ? CopyByKernel(from, to, size) : -1;
    if (copied >= 0 || (errno != ENOSYS && errno != EPERM))
      return copied == static_cast<ssize_t>(size);
    kernel_copies.store(false, std::memory_order_relaxed);
  }
  // An emulator or a sandbox may refuse the call. Then probe, and read
  // directly.
  return ProbeAndCopy(from, to, size);
}

}  // namespace tickwalk::internal
