// The other threads of this process. Nothing here is signal-safe.
#ifndef TICKWALK_PLATFORM_THREAD_LIST_H_
#define TICKWALK_PLATFORM_THREAD_LIST_H_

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

// Unset if the thread is gone.
std::optional<Nanos> ThreadCpuTime(ThreadId thread) noexcept;
Nanos ProcessCpuTime() noexcept;

struct ThreadActivity {
  bool runnable = true;  // On a CPU, or waiting for one.
  bool blocks_signal = false;
};
// Gives the defaults where the system does not tell.
ThreadActivity QueryThreadActivity(ThreadId thread, int signal);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_THREAD_LIST_H_
