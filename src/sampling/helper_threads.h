// tickwalk's own threads. No sampler of this process samples them, and their
// CPU time is not the host's. All is thread-safe.
#ifndef TICKWALK_SAMPLING_HELPER_THREADS_H_
#define TICKWALK_SAMPLING_HELPER_THREADS_H_

#include <functional>
#include <thread>

#include "base/clock.h"
#include "base/compiler.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// As StartHelperThread or, with a null `name`, as StartCallbackThread.
TICKWALK_CORE_PRIVATE std::thread StartUnsampledThread(
    const char* name, std::function<void()> body);

bool IsUnsampledThread(ThreadId thread);

// The process's CPU time, less that of all those threads.
TICKWALK_CORE_PRIVATE Nanos HostCpuTime();

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_HELPER_THREADS_H_
