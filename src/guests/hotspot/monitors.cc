#include "guests/hotspot/monitors.h"

#include <algorithm>
#include <iterator>

#include "base/hash.h"

namespace tickwalk::internal {

template <typename Test>
uintptr_t JavaMonitors::FindThread(GuestReader reader, uint64_t key,
                                   Test is_wanted) {
  constexpr uint32_t kMaxThreads = 16'384;
  const uintptr_t list = reader.Read(layout_.thread_list);
  const uintptr_t threads = reader.Read(list + layout_.list.threads);
  const uint32_t count =
      std::min(reader.Read<uint32_t>(list + layout_.list.length), kMaxThreads);
  std::atomic<uint32_t>& last_place =
      places_[MixHash(0, key) % std::size(places_)];
  const uint32_t first = last_place.load(std::memory_order_relaxed);
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t place = (first + i) % count;
    const uintptr_t thread = reader.Read(threads + place * kWordSize);
    if (!is_wanted(thread)) continue;
    last_place.store(place, std::memory_order_relaxed);
    return thread;
  }
  return 0;
}

bool JavaMonitors::StackHolds(GuestReader reader, uintptr_t thread,
                              uintptr_t address) const {
  const uintptr_t base = reader.Read(thread + layout_.thread.stack_base);
  return address < base &&
         base - address <= reader.Read(thread + layout_.thread.stack_size);
}

// `top` is an offset from the thread's start.
bool JavaMonitors::LockStackHolds(GuestReader reader, uintptr_t thread,
                                  uintptr_t object) const {
  constexpr uintptr_t kCapacity = 8;
  const uintptr_t base = layout_.thread.lock_stack_base;
  const uintptr_t top = std::min<uintptr_t>(
      reader.Read<uint32_t>(thread + layout_.thread.lock_stack_top),
      base + kCapacity * kWordSize);
  for (uintptr_t slot = base; slot < top; slot += kWordSize) {
    if (reader.Read(thread + slot) == object) return true;
  }
  return false;
}

// A thread is found by its stack, which works in any namespace of ids.
uintptr_t JavaMonitors::FindPending(GuestMemory& memory,
                                    const NativeStack& stack) {
  const std::span<const FramePlace> places(stack.places, stack.frames.size());
  const auto frame = std::ranges::find_if(places, &FramePlace::is_runtimes);
  if (frame == places.end()) return 0;
  const GuestReader reader(memory, GuestReader::Access::kAny);
  const uintptr_t thread = FindThread(
      reader, stack.thread,
      [&](uintptr_t other) { return StackHolds(reader, other, frame->sp); });
  return thread != 0 ? reader.Read(thread + layout_.thread.pending_monitor) : 0;
}

// A monitor is made by the first thread that has to wait. If the owner took the
// lock before that, the monitor has only an address on the owner's stack, or a
// mark that the object is on the owner's stack of locks.
Holder JavaMonitors::ReadOwner(GuestMemory& memory, uintptr_t monitor) {
  constexpr uintptr_t kAnonymous = 1;
  constexpr uintptr_t kBeingFreed = 2;
  const GuestReader reader(memory, GuestReader::Access::kAny);
  uintptr_t owner = 0;
  if (!memory.Copy(monitor + layout_.monitor.owner, &owner, sizeof owner) ||
      owner == kBeingFreed)
    return {};
  if (owner == 0) return Holder::Nobody();
  const bool is_anonymous = owner == kAnonymous;
  const uintptr_t object =
      is_anonymous ? reader.Read(reader.Read(monitor + layout_.monitor.object))
                   : 0;
  const uintptr_t locker =
      is_anonymous && layout_.monitor.stack_locker != 0
          ? reader.Read(monitor + layout_.monitor.stack_locker)
          : 0;
  const uintptr_t thread =
      FindThread(reader, is_anonymous ? monitor : owner, [&](uintptr_t other) {
        if (locker != 0) return StackHolds(reader, other, locker);
        if (is_anonymous)
          return object != 0 && LockStackHolds(reader, other, object);
        if (layout_.thread.owner_id != 0)
          return reader.Read(other + layout_.thread.owner_id) == owner;
        return other == owner || StackHolds(reader, other, owner);
      });
  if (thread == 0) return {};
  return Holder::Thread(reader.Read<uint32_t>(
      reader.Read(thread + layout_.thread.os_thread) + layout_.os_thread.id));
}

}  // namespace tickwalk::internal
