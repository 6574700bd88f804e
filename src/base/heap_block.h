#ifndef TICKWALK_BASE_HEAP_BLOCK_H_
#define TICKWALK_BASE_HEAP_BLOCK_H_

#include <cstdint>

namespace tickwalk::internal {

enum class BlockKind : uint8_t {
  kAllocator,  // From malloc, new or their like.
  kMapping,
  kArena,  // From RecordAllocation.
};

// An allocation that was sampled.
struct HeapBlock {
  uint64_t id = 0;  // Rising, in one process.
  uint64_t size = 0;
  uint64_t interval =
      0;  // The mean number of bytes between two samples, when it was drawn.
  BlockKind kind = BlockKind::kAllocator;
  uint8_t is_followed = 1;  // If not, nothing will be heard of its end.
};

// What a process says of its heap, besides a block that it has allocated.
enum class HeapNews : uint8_t {
  kFreed,
  kStarted,
  kStartedPastMalloc,  // The program's own malloc comes before the wrappers.
  kStartedWithoutWrappers,
  kAbandoned,  // No more frees will be told.
};

// The most that are followed in one process.
inline constexpr uint64_t kMaxLiveBlocks = 1 << 21;

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_HEAP_BLOCK_H_
