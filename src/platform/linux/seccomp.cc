#include "platform/linux/seccomp.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>

#include "platform/fork_local.h"
#include "platform/linux/kernel_copy.h"
#include "platform/linux/proc_file.h"
#include "platform/posix/all_signals_blocked.h"
#include "platform/sandbox.h"

// NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizers' names.
extern "C" [[gnu::weak]] void __tsan_init();
extern "C" [[gnu::weak]] void __msan_init();
// NOLINTEND(bugprone-reserved-identifier)

namespace tickwalk::internal {
namespace {

constexpr uint32_t Bit(RiskyCall call) {
  return 1U << static_cast<unsigned>(call);
}
constexpr uint32_t kAllCalls = Bit(RiskyCall::kCount) - 1;
constexpr uint32_t kOnRequest =
    Bit(RiskyCall::kPerfEvents) | Bit(RiskyCall::kScheduling) |
    Bit(RiskyCall::kPtrace) | Bit(RiskyCall::kSocketDiagnosis);

constinit std::atomic<uint32_t> fatal_calls{0};
constinit std::atomic<uint32_t> checked_filters{0};
constinit std::atomic<bool> is_adopted{false};
constinit Immortal<ForkLocal<std::mutex>> checking;
constinit uint32_t tried_calls = 0;  // Guarded by `checking`.

// The child's body. A filter sees only a call's number and its plain arguments,
// so most of these are made to fail and have no effect.
int MakeCalls(void* argument) {
  const auto wants = [calls = *static_cast<uint32_t*>(argument)](
                         RiskyCall call) { return (calls & Bit(call)) != 0; };
  // A limit of one byte also keeps a core dump from being piped to a collector.
  const uint64_t no_core[] = {1, 1};
  syscall(SYS_prlimit64, 0, RLIMIT_CORE, no_core, nullptr);
  if (wants(RiskyCall::kTimers)) {
    for (const long call : {SYS_timer_create, SYS_timer_settime,
                            SYS_timer_gettime, SYS_timer_delete})
      syscall(call, -1, nullptr, nullptr, nullptr);
  }
  if (wants(RiskyCall::kKernelCopy)) CopyByKernel(0, nullptr, 0);
  if (wants(RiskyCall::kPrctl)) {
    for (const int option : {PR_GET_NAME, PR_SET_NAME, PR_SET_TIMERSLACK})
      syscall(SYS_prctl, option, nullptr);
  }
  if (wants(RiskyCall::kCloseRange)) syscall(kCloseRangeCall, 1U, 0U, 0U);
  if (wants(RiskyCall::kQueueSignal))
    syscall(SYS_rt_tgsigqueueinfo, 0, 0, 0, nullptr);
  if (wants(RiskyCall::kReadLink))
    syscall(SYS_readlinkat, -1, nullptr, nullptr, 0);
  if (wants(RiskyCall::kPerfEvents))
    syscall(SYS_perf_event_open, nullptr, 0, -1, -1, 0UL);
  if (wants(RiskyCall::kScheduling)) {
    for (const long call :
         {SYS_sched_getattr, SYS_sched_setattr, SYS_sched_setaffinity})
      syscall(call, -1, nullptr, nullptr, nullptr);
  }
  if (wants(RiskyCall::kPtrace)) {
    constexpr long kSeize = 0x4206;
    syscall(SYS_ptrace, kSeize, 0, nullptr, nullptr);
  }
  if (wants(RiskyCall::kSocketDiagnosis)) {
    constexpr int kNoSuchProtocol = -1;
    socket(AF_NETLINK, SOCK_RAW, kNoSuchProtocol);
  }
  return 0;
}

// Sharing spares a large host the cost of a fork. But before Linux 5.16 a
// child's core dump kills all that share its memory.
bool MayShareMemory() {
  utsname system = {};
  std::pair<int, int> version;
  return !HasInterceptingSanitizer() && uname(&system) == 0 &&
         std::sscanf(system.release, "%d.%d", &version.first,
                     &version.second) == 2 &&
         version >= std::pair(5, 16);
}

// The child sends no SIGCHLD, so the host's own `wait` does not see it. Unset
// if there can be no child.
std::optional<bool> ChildSurvives(uint32_t calls) {
  struct alignas(16) Stack {
    char bytes[64 << 10];
  };
  const auto stack = std::make_unique<Stack>();
  // A blocked SIGSYS kills too, so a trap cannot run the host's handler.
  const AllSignalsBlocked inherited_by_the_child;
  const int child =
      clone(MakeCalls, stack.get() + 1,
            MayShareMemory() ? CLONE_VM | CLONE_VFORK : 0, &calls);
  if (child < 0) return std::nullopt;
  int status = -1;
  while (waitpid(child, &status, __WALL) < 0 && errno == EINTR) continue;
  return status == 0;
}

uint32_t FindFatalCalls(uint32_t calls) {
  const std::optional<bool> survives_all = ChildSurvives(calls);
  if (!survives_all) return calls & kOnRequest;
  uint32_t fatal = 0;
  for (uint32_t bit = 1; bit <= calls && !*survives_all; bit *= 2) {
    if ((calls & bit) != 0 && !ChildSurvives(bit).value_or(false)) fatal |= bit;
  }
  return fatal;
}

}  // namespace

void CheckSandbox(bool wants_perf_events) {
  if (is_adopted.load()) return;
  const uint32_t filters = CountSeccompFilters();
  if (filters == 0) return;
  const std::lock_guard lock(checking.value.Get());
  if (filters != checked_filters.load()) tried_calls = 0;
  const uint32_t untried =
      (wants_perf_events ? kAllCalls : kAllCalls & ~kOnRequest) & ~tried_calls;
  if (untried == 0) return;
  const uint32_t fatal =
      FindFatalCalls(untried) | (fatal_calls.load() & tried_calls);
  tried_calls |= untried;
  fatal_calls.store(fatal | (kAllCalls & ~tried_calls));
  checked_filters.store(filters);
}

bool MayCall(RiskyCall call) noexcept {
  if ((fatal_calls.load(std::memory_order_relaxed) & Bit(call)) == 0)
    return true;
  errno = EPERM;
  return false;
}

// Plain loops: a host with MemorySanitizer has its own copies of the string
// functions, which would take tickwalk's memory for uninitialised.
uint32_t CountSeccompFilters(const char* status_path) noexcept {
  constexpr char kKey[] = "\nSeccomp";
  const long file =
      syscall(SYS_openat, AT_FDCWD, status_path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  // The numbers on the lines that start so: the mode, and then the count.
  uint32_t numbers[2] = {};
  size_t lines = 0;
  size_t matched = 0;
  char bytes[2048];
  for (long size = 0;
       (size = syscall(SYS_read, file, bytes, sizeof bytes)) > 0;) {
    for (long i = 0; i < size && lines < std::size(numbers); ++i) {
      const char letter = bytes[i];
      if (kKey[matched] != '\0') {
        matched = letter == kKey[matched] ? matched + 1
                  : letter == '\n'        ? 1
                                          : 0;
      } else if (letter == '\n') {
        ++lines;
        matched = 1;
      } else if (letter >= '0' && letter <= '9') {
        numbers[lines] =
            10 * numbers[lines] + static_cast<uint32_t>(letter - '0');
      }
    }
  }
  syscall(SYS_close, file);
  return numbers[0] == 0 ? 0 : lines == 2 ? numbers[1] : 1;
}

bool HasUncheckedFilter() {
  return CountSeccompFilters() > checked_filters.load();
}

uint32_t FatalCalls() noexcept { return fatal_calls.load(); }

void AdoptFatalCalls(uint32_t calls) noexcept {
  fatal_calls.store(calls);
  is_adopted.store(true);
}

bool HasInterceptingSanitizer() noexcept {
  return __tsan_init != nullptr || __msan_init != nullptr;
}

}  // namespace tickwalk::internal
