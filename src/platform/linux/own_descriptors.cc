#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "platform/linux/proc_file.h"
#include "platform/linux/seccomp.h"
#include "platform/thread.h"

namespace tickwalk::internal {
namespace {

constinit std::atomic<bool> has_worked{false};

}  // namespace

void TakeOwnDescriptorTable() noexcept {
  constexpr unsigned kUnshare = 2;
  has_worked.store(MayCall(RiskyCall::kCloseRange) &&
                   syscall(kCloseRangeCall, 0U, ~0U, kUnshare) == 0);
}

bool HasOwnDescriptorTable() noexcept { return has_worked.load(); }

}  // namespace tickwalk::internal
