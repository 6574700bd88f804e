// Chooses which allocations to sample, and follows those until they are freed.
// It needs no C++ runtime and never calls the allocator. It keeps errno, and
// is thread-safe. The wrappers' library has one copy. The core has another,
// for RecordAllocation in a process without that library.
//
// One lock guards the tables and the listeners' slots. Nothing is called while
// it is held. A listener stays valid while its slot has users.
#ifndef TICKWALK_HEAP_TRACKER_H_
#define TICKWALK_HEAP_TRACKER_H_

#include <cstddef>
#include <cstdint>

#include "base/compiler.h"
#include "heap/heap_link.h"
#include "heap/live_blocks.h"

namespace tickwalk::internal {

struct HeapThread {
  // Until the next sample. Each byte is as likely as any other to be it, so no
  // pattern of sizes can keep in step.
  uint64_t bytes_left = 0;
  uint64_t drawn_with = 0;  // The interval, or 0 if nobody listened.
  uint64_t random = 0;
  bool is_busy = false;  // Inside the tracker.
  bool is_ignored = false;
  bool is_forking = false;
};

extern constinit thread_local HeapThread heap_thread;
extern constinit BlockTable sampled_blocks;

// Counts an allocation down. False if it is not counted yet, and must go to
// NoteAllocation.
TICKWALK_ALWAYS_INLINE bool PassesUnsampled(size_t size) {
  if (size >= heap_thread.bytes_left) [[unlikely]]
    return false;
  heap_thread.bytes_left -= size;
  return true;
}
// `block` is null if the allocation failed.
void NoteAllocation(const void* block, size_t size, BlockKind kind,
                    uintptr_t caller) noexcept;

// A block must leave the table before it is freed, since another thread may get
// its address at once.
LiveBlock TakeBlock(const void* block,
                    BlockKind kind = BlockKind::kAllocator) noexcept;
// After TakeBlock, call the first if the block is gone, and else the second.
void NoteFreed(const LiveBlock& block) noexcept;
void PutBack(const LiveBlock& block) noexcept;

TICKWALK_ALWAYS_INLINE bool MayBeSampled(const void* block) {
  return sampled_blocks.MayHold(reinterpret_cast<uintptr_t>(block));
}

bool IsHeapSampled() noexcept;
bool HasSampledMappings() noexcept;
void NoteMapped(const void* address, size_t size, uintptr_t caller) noexcept;
// Mappings that are made after this call have at least this id.
uint64_t NextBlockId() noexcept;
// For a range that has been unmapped, or mapped over, since NextBlockId gave
// `before`. Returns whether any of it was sampled.
bool NoteUnmapped(const void* address, size_t size, uint64_t before) noexcept;

// As in HeapLink.
bool ListenToHeap(const HeapListener* listener, uint64_t interval) noexcept;
void UnlistenToHeap(const HeapListener* listener) noexcept;
void RecordArenaAllocation(const void* block, size_t size,
                           uintptr_t caller) noexcept;
void RecordArenaFree(const void* block) noexcept;
bool SetHeapIgnored(bool is_ignored) noexcept;

constexpr HeapLink LinkToTracker(bool (*sees_malloc)() noexcept) {
  return {ListenToHeap,    UnlistenToHeap, RecordArenaAllocation,
          RecordArenaFree, SetHeapIgnored, sees_malloc};
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_HEAP_TRACKER_H_
