#ifndef TICKWALK_SAMPLING_THREAD_FINDER_H_
#define TICKWALK_SAMPLING_THREAD_FINDER_H_

#include <memory>

#include "base/compiler.h"
#include "sampling/process_sampler.h"

namespace tickwalk::internal {

// Finds a host's new threads for a sampler, with no call from the host. It
// hears of births where the system tells of them, and lists the threads for the
// rest. One helper thread makes all calls but Wake, and does its waiting here.
class ThreadFinder {
 public:
  // `starter` is the thread most likely to start others.
  TICKWALK_CORE_PRIVATE static std::unique_ptr<ThreadFinder> Make(
      ThreadId starter);
  virtual ~ThreadFinder() = default;

  // Listening takes perf events, and must end before the helper does.
  virtual void SetListening(bool is_on) = 0;
  virtual void Find(ProcessSampler& sampler) = 0;
  // Returns early if there is something to find, or after a Wake.
  virtual void WaitUntil(TimePoint deadline) = 0;
  virtual void Wake() noexcept = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_THREAD_FINDER_H_
