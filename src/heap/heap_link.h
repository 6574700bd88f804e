#ifndef TICKWALK_HEAP_HEAP_LINK_H_
#define TICKWALK_HEAP_HEAP_LINK_H_

#include <cstddef>
#include <cstdint>

#include "base/heap_block.h"

namespace tickwalk::internal {

// A profiler that wants samples of the heap. The calls come on the thread that
// allocates or frees, and must not allocate.
struct HeapListener {
  // `caller` is where the allocating function returns to. False if it does not
  // take the sample.
  bool (*allocated)(void* self, const HeapBlock& block,
                    uintptr_t caller) noexcept;
  // `bytes` is less than the block's size if only a part of a mapping is gone.
  void (*freed)(void* self, uint64_t id, uint64_t bytes,
                bool may_wait) noexcept;
  void* self;
};

// The wrappers' library exports a function of this name, which returns its
// HeapLink. Copies of tickwalk of other versions may call it, so raise the
// number whenever a struct here changes.
#define TICKWALK_HEAP_LINK_FUNCTION tickwalk_heap_link_1

// The way to one tracker of the heap. Thread-safe, not signal-safe.
struct HeapLink {
  // False if there are too many. With several, the shortest interval counts for
  // all.
  bool (*listen)(const HeapListener* listener, uint64_t interval) noexcept;
  void (*unlisten)(
      const HeapListener*
          listener) noexcept;  // It waits for calls that are under way.
  void (*record_allocation)(const void* block, size_t size,
                            uintptr_t caller) noexcept;
  void (*record_free)(const void* block) noexcept;
  // Whether the calling thread's allocations are left out. It returns what was
  // set before.
  bool (*set_ignored)(bool is_ignored) noexcept;
  // Whether the program's malloc comes through the wrappers. Null where there
  // are none.
  bool (*sees_malloc)() noexcept;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_HEAP_HEAP_LINK_H_
