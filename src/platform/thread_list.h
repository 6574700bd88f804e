// The other threads of this process. Nothing here is signal-safe.
#ifndef TICKWALK_PLATFORM_THREAD_LIST_H_
#define TICKWALK_PLATFORM_THREAD_LIST_H_

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/compiler.h"
#include "tickwalk/registration.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

Status ListThreads(std::vector<ThreadId>* threads);

TICKWALK_CORE_PRIVATE uint64_t CurrentProcessId() noexcept;
bool ThreadExists(ThreadId thread) noexcept;

// Empty if it has no name or is gone.
TICKWALK_CORE_PRIVATE std::string ThreadName(ThreadId thread);

// Padded with zeros.
using ShortName = std::array<char, 16>;
inline ShortName ToShortName(std::string_view name) {
  ShortName short_name = {};
  name.copy(short_name.data(), short_name.size());
  return short_name;
}
// All zeros where the system cannot tell it without allocating.
ShortName CurrentThreadName() noexcept;

// Unset if the thread is gone. On Linux, this one is signal-safe.
std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept;
inline Nanos OwnCpuTime() noexcept {
  return ThreadCpuTime(CurrentThreadId()).value_or(Nanos());
}
Nanos ProcessCpuTime() noexcept;

struct ThreadActivity {
  bool runnable = true;  // On a CPU, or waiting for one.
  bool blocks_signal = false;
  bool has_signal_pending = false;
};
// Gives the defaults where the system does not tell.
ThreadActivity QueryThreadActivity(ThreadId thread, int signal);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_THREAD_LIST_H_
