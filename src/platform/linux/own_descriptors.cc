#include <sys/syscall.h>
#include <unistd.h>

#include "platform/linux/proc_file.h"

namespace tickwalk::internal {

void TakeOwnDescriptorTable() noexcept {
  // Older headers lack close_range. It is 436 everywhere, counted on MIPS from
  // the thousand at which the ABI's numbers start.
  constexpr long kCloseRange = SYS_rt_sigreturn / 1000 * 1000 + 436;
  constexpr unsigned kUnshare = 2;
  syscall(kCloseRange, 0U, ~0U, kUnshare);
}

}  // namespace tickwalk::internal
