#include "unwind/stack_copy.h"

#include <vector>

#include "platform/pages.h"

namespace tickwalk::internal {

void WalkGrowingCopies(uintptr_t sp, const MemoryReader& read,
                       const std::function<WalkEnd(const CopiedStack&)>& walk) {
  const auto needs_more_than = [&](void* room, size_t size) {
    const size_t copied = read(sp, room, size);
    bool is_too_short = false;
    const WalkEnd end = walk({{sp, sp + copied}, room, &is_too_short});
    return is_too_short && copied == size && end != WalkEnd::kComplete &&
           end != WalkEnd::kFrameLimit;
  };
  constexpr size_t kLargestOnHeap = 32 << 10;
  constexpr size_t kLargest = 8 << 20;
  size_t size = 8 << 10;
  for (; size <= kLargestOnHeap; size *= 4) {
    if (!needs_more_than(std::vector<uintptr_t>(size / kWordSize).data(), size))
      return;
  }
  while (size <= kLargest && needs_more_than(Pages(size).data(), size))
    size *= 4;
}

}  // namespace tickwalk::internal
