#include "heap/tracker.h"

#include <atomic>
#include <cerrno>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/logarithm.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {

constinit thread_local HeapThread heap_thread;
constinit BlockTable sampled_blocks;

namespace {

// While nobody listens, a thread asks again after this many bytes.
constexpr uint64_t kIdleInterval = 16 << 10;
constexpr size_t kMaxListeners = 8;

struct ListenerSlot {
  const HeapListener* listener = nullptr;
  uint64_t interval = 0;
  uint64_t first_id = 0;  // Earlier blocks were of the slot's last listener.
  std::atomic<uint32_t> users{0};
};

constinit std::atomic<bool> is_locked{false};
constinit ListenerSlot slots[kMaxListeners];
constinit MappingTable sampled_mappings;
constinit std::atomic<uintptr_t> shortest_interval{
    0};  // 0 while nobody listens.
constinit uint64_t next_id = 1;
constinit std::atomic<uintptr_t> own_process{0};

// It sleeps, so that a thread of lower priority can finish.
void Pause() {
  const CancellationDisabled no_cancellation;
  std::this_thread::sleep_for(std::chrono::microseconds(20));
}

class Lock {
 public:
  Lock() {
    for (int tries = 0; is_locked.exchange(true, std::memory_order_acquire);
         ++tries) {
      if (tries > 200) Pause();
    }
  }
  ~Lock() { is_locked.store(false, std::memory_order_release); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

// A child starts with no listener and no block: what it inherits is counted in
// its parent. Holding the lock across the fork could deadlock with the host's
// own handlers, and those may free before tickwalk's has run.
void StartAfreshIfForked() {
  const uint64_t parent = own_process.load(std::memory_order_relaxed);
  if (!heap_thread.is_forking || parent == 0 || parent == CurrentProcessId())
    return;
  sampled_blocks.Clear(/*is_whole=*/!is_locked.load());
  sampled_mappings.Clear();
  for (ListenerSlot& slot : slots) {
    slot.listener = nullptr;
    slot.users.store(0);
  }
  shortest_interval.store(0);
  own_process.store(0);
  is_locked.store(false);
  heap_thread.random = 0;
}

// Marks the thread as inside the tracker, where all that it allocates passes
// straight through.
class Visit {
 public:
  Visit() {
    heap_thread.is_busy = true;
    StartAfreshIfForked();
  }
  ~Visit() {
    heap_thread.is_busy = was_busy_;
    errno = errno_;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  const int errno_ = errno;
  const bool was_busy_ = heap_thread.is_busy;
};

// Calls `tell` for each listener that has a bit in the block, and returns the
// bits of those that accepted.
template <typename Tell>
uint8_t TellListeners(const LiveBlock& block, Tell tell) {
  const HeapListener* listeners[kMaxListeners] = {};
  {
    const Lock lock;
    for (size_t i = 0; i < kMaxListeners; ++i) {
      if (slots[i].listener == nullptr || (block.listeners >> i & 1) == 0 ||
          block.id < slots[i].first_id)
        continue;
      listeners[i] = slots[i].listener;
      slots[i].users.fetch_add(1, std::memory_order_relaxed);
    }
  }
  unsigned accepted = 0;
  for (size_t i = 0; i < kMaxListeners; ++i) {
    if (listeners[i] == nullptr) continue;
    if (tell(*listeners[i])) accepted |= 1U << i;
    slots[i].users.fetch_sub(1, std::memory_order_release);
  }
  return static_cast<uint8_t>(accepted);
}

void TellOfFree(const LiveBlock& block) {
  if (block.address == 0) return;
  TellListeners(block, [&block](const HeapListener& listener) {
    listener.freed(listener.self, block.id, block.size,
                   /*may_wait=*/!heap_thread.is_ignored);
    return true;
  });
}

// A block that cannot be followed counts as freed, so that it never passes for
// a leak.
void Follow(const LiveBlock& block, bool is_mapping) {
  bool is_added = false;
  {
    const Lock lock;
    is_added =
        is_mapping ? sampled_mappings.Add(block) : sampled_blocks.Add(block);
  }
  if (!is_added) TellOfFree(block);
}

uint64_t DrawBytes(uint64_t interval) {
  if (interval == 1) return 0;
  uint64_t& random = heap_thread.random;
  if (random == 0)
    random =
        MixHash(static_cast<uint64_t>(Clock::now().time_since_epoch().count()),
                reinterpret_cast<uintptr_t>(&random));
  // SplitMix64, whose top 53 bits make a number in (0, 1].
  uint64_t bits = random += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  const double uniform =
      static_cast<double>(((bits ^ bits >> 31) >> 11) + 1) * 0x1p-53;
  return static_cast<uint64_t>(-Logarithm(uniform) *
                               static_cast<double>(interval)) +
         1;
}

// A listener hears of a block before the program has it, and so before it can
// be freed.
void Sample(uintptr_t address, size_t size, BlockKind kind, uintptr_t caller,
            uint64_t interval) {
  const bool is_mapping = kind == BlockKind::kMapping;
  LiveBlock block = {address, size, 0, kind == BlockKind::kArena, UINT8_MAX};
  LiveBlock stale;  // One at the same address, whose free was not seen.
  bool has_room = false;
  {
    const Lock lock;
    block.id = next_id++ & ((uint64_t{1} << 55) - 1);
    if (!is_mapping)
      stale = sampled_blocks.Take(address, block.is_of_arena != 0);
    has_room =
        is_mapping ? sampled_mappings.MakeRoom() : sampled_blocks.MakeRoom();
  }
  TellOfFree(stale);
  const HeapBlock sample = {block.id, size, interval, kind, has_room};
  block.listeners = TellListeners(block, [&](const HeapListener& listener) {
    return listener.allocated(listener.self, sample, caller);
  });
  if (has_room && block.listeners != 0) Follow(block, is_mapping);
}

void ChooseInterval() {
  uintptr_t shortest = 0;
  for (const ListenerSlot& slot : slots) {
    if (slot.listener != nullptr && (shortest == 0 || slot.interval < shortest))
      shortest = static_cast<uintptr_t>(slot.interval);
  }
  shortest_interval.store(shortest, std::memory_order_relaxed);
}

}  // namespace

bool ListenToHeap(const HeapListener* listener, uint64_t interval) noexcept {
  const Visit visit;
  static constinit std::atomic<bool> has_fork_handlers{false};
  if (!has_fork_handlers.exchange(true)) {
    CallAroundFork([] { heap_thread.is_forking = true; },
                   [] {
                     const Visit in_either_process;
                     heap_thread.is_forking = false;
                   });
  }
  const uint64_t process = CurrentProcessId();
  const Lock lock;
  own_process.store(static_cast<uintptr_t>(process));
  for (ListenerSlot& slot : slots) {
    if (slot.listener != nullptr || slot.users.load() != 0) continue;
    slot.listener = listener;
    slot.interval = interval;
    slot.first_id = next_id;
    ChooseInterval();
    heap_thread.bytes_left = heap_thread.drawn_with = 0;
    return true;
  }
  return false;
}

void UnlistenToHeap(const HeapListener* listener) noexcept {
  const Visit visit;
  for (ListenerSlot& slot : slots) {
    {
      const Lock lock;
      if (slot.listener != listener) continue;
      slot.listener = nullptr;
      ChooseInterval();
      if (shortest_interval.load() == 0) {
        sampled_blocks.Clear(/*is_whole=*/true);
        sampled_mappings.Clear();
        own_process.store(0);
      }
    }
    while (slot.users.load(std::memory_order_acquire) != 0) Pause();
  }
}

void NoteAllocation(const void* block, size_t size, BlockKind kind,
                    uintptr_t caller) noexcept {
  HeapThread& thread = heap_thread;
  if (thread.is_busy) return;
  const Visit visit;
  const uint64_t interval =
      thread.is_ignored ? 0 : shortest_interval.load(std::memory_order_relaxed);
  // A count that was drawn for another interval says nothing of this one.
  const bool is_stale = std::exchange(thread.drawn_with, interval) != interval;
  if (interval == 0) {
    thread.bytes_left = kIdleInterval;
    return;
  }
  thread.bytes_left = DrawBytes(interval);
  if (is_stale) {
    if (PassesUnsampled(size)) return;
    thread.bytes_left = DrawBytes(interval);
  }
  if (block != nullptr)
    Sample(reinterpret_cast<uintptr_t>(block), size, kind, caller, interval);
}

LiveBlock TakeBlock(const void* block, BlockKind kind) noexcept {
  if (heap_thread.is_busy || block == nullptr) return {};
  const Visit visit;
  const Lock lock;
  return sampled_blocks.Take(reinterpret_cast<uintptr_t>(block),
                             kind == BlockKind::kArena);
}

void NoteFreed(const LiveBlock& block) noexcept {
  if (block.address == 0) return;
  const Visit visit;
  TellOfFree(block);
}

void PutBack(const LiveBlock& block) noexcept {
  if (block.address == 0) return;
  const Visit visit;
  Follow(block, /*is_mapping=*/false);
}

bool IsHeapSampled() noexcept {
  return !heap_thread.is_busy &&
         shortest_interval.load(std::memory_order_relaxed) != 0;
}
bool HasSampledMappings() noexcept {
  return !heap_thread.is_busy && !sampled_mappings.empty();
}

void NoteMapped(const void* address, size_t size, uintptr_t caller) noexcept {
  if (heap_thread.is_ignored) return;
  const Visit visit;
  Sample(reinterpret_cast<uintptr_t>(address), size, BlockKind::kMapping,
         caller, /*interval=*/1);
}

uint64_t NextBlockId() noexcept {
  const Visit visit;
  const Lock lock;
  return next_id;
}

bool NoteUnmapped(const void* address, size_t size, uint64_t before) noexcept {
  const Visit visit;
  const auto take_part = [=, begin = reinterpret_cast<uintptr_t>(address)] {
    const Lock lock;
    return sampled_mappings.TakePart(begin, begin + size, before);
  };
  bool has_found = false;
  for (LiveBlock part; (part = take_part()).address != 0; has_found = true)
    TellOfFree(part);
  return has_found;
}

void RecordArenaAllocation(const void* block, size_t size,
                           uintptr_t caller) noexcept {
  if (!PassesUnsampled(size))
    NoteAllocation(block, size, BlockKind::kArena, caller);
}

void RecordArenaFree(const void* block) noexcept {
  if (MayBeSampled(block)) NoteFreed(TakeBlock(block, BlockKind::kArena));
}

bool SetHeapIgnored(bool is_ignored) noexcept {
  heap_thread.bytes_left = heap_thread.drawn_with = 0;
  return std::exchange(heap_thread.is_ignored, is_ignored);
}

}  // namespace tickwalk::internal
