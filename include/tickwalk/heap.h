// For a host's own allocator, such as an arena or a pool. Its blocks are then
// sampled by a Profiler that has the option `heap`, and by `tickwalk record
// --heap`.
#ifndef TICKWALK_HEAP_H_
#define TICKWALK_HEAP_H_

#include <cstddef>

#include "tickwalk/export.h"

namespace tickwalk {

// Call the first once the block is allocated, and the second before it can be
// given out again, on any thread. Both keep errno and never call malloc, but
// for the first call under `tickwalk record`. While nothing samples the heap
// they only test a flag or two. Thread-safe, not signal-safe.
TICKWALK_API void RecordAllocation(const void* block, size_t bytes) noexcept;
TICKWALK_API void RecordFree(const void* block) noexcept;

}  // namespace tickwalk

#endif  // TICKWALK_HEAP_H_
