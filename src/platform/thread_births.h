#ifndef TICKWALK_PLATFORM_THREAD_BIRTHS_H_
#define TICKWALK_PLATFORM_THREAD_BIRTHS_H_

#include <memory>
#include <span>
#include <vector>

#include "base/clock.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// Hears of the threads that some of this process's threads start, before they
// have run. One helper thread, with its own descriptors, makes it, uses it and
// destroys it.
class ThreadBirths {
 public:
  // Null where the system cannot.
  static std::unique_ptr<ThreadBirths> Open();
  virtual ~ThreadBirths() = default;

  // Listens to the first few dozen of these that it is given, until each ends.
  virtual void Watch(std::span<const ThreadId> parents) = 0;
  // Returns early at a birth, or after a Wake.
  virtual void WaitUntil(TimePoint deadline) = 0;
  // Those that were born since the last call.
  virtual std::vector<ThreadId> Take() = 0;
  // Any thread may call this one.
  virtual void Wake() const noexcept = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_THREAD_BIRTHS_H_
