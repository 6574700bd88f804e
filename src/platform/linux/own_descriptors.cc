#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "platform/linux/proc_file.h"
#include "platform/thread.h"

namespace tickwalk::internal {
namespace {

constinit std::atomic<bool> has_worked{false};

}  // namespace

void TakeOwnDescriptorTable() noexcept {
  // Older headers lack close_range. It is 436 everywhere, counted on MIPS from
  // the thousand at which the ABI's numbers start.
  constexpr long kCloseRange = SYS_rt_sigreturn / 1000 * 1000 + 436;
  constexpr unsigned kUnshare = 2;
  has_worked.store(syscall(kCloseRange, 0U, ~0U, kUnshare) == 0);
}

bool HasOwnDescriptorTable() noexcept { return has_worked.load(); }

}  // namespace tickwalk::internal
