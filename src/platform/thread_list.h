// The other threads of this process. Nothing here is signal-safe.
#ifndef TICKWALK_PLATFORM_THREAD_LIST_H_
#define TICKWALK_PLATFORM_THREAD_LIST_H_

#include <array>
#include <optional>
#include <string>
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

// The sampled thread's name, padded with zeros. All zeros where the system
// cannot tell it in a signal handler. Signal-safe.
using ShortName = std::array<char, 16>;
ShortName SampledThreadName() noexcept;

// Unset if the thread is gone.
std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept;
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
