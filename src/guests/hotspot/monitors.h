#ifndef TICKWALK_GUESTS_HOTSPOT_MONITORS_H_
#define TICKWALK_GUESTS_HOTSPOT_MONITORS_H_

#include <atomic>
#include <cstdint>

#include "guests/hotspot/layout.h"

namespace tickwalk::internal {

// The monitors behind `synchronized`. Thread-safe, not signal-safe.
class JavaMonitors {
 public:
  explicit JavaMonitors(const HotSpotLayout& layout) : layout_(layout) {}

  // The monitor that the thread is waiting to enter, or 0.
  uintptr_t FindPending(GuestMemory& memory, const NativeStack& stack);
  Holder ReadOwner(GuestMemory& memory, uintptr_t monitor);

 private:
  // The JavaThread that `is_wanted` accepts, or 0. Its place in the list is
  // remembered under `key`, and tried first the next time.
  template <typename Test>
  uintptr_t FindThread(GuestReader reader, uint64_t key, Test is_wanted);
  bool StackHolds(GuestReader reader, uintptr_t thread,
                  uintptr_t address) const;
  bool LockStackHolds(GuestReader reader, uintptr_t thread,
                      uintptr_t object) const;

  const HotSpotLayout& layout_;
  std::atomic<uint32_t> places_[1024] = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_MONITORS_H_
