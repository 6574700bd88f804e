#ifndef TICKWALK_SAMPLING_RECORD_ALLOCATION_H_
#define TICKWALK_SAMPLING_RECORD_ALLOCATION_H_

#include <cstddef>
#include <cstdint>

#include "base/compiler.h"
#include "heap/heap_link.h"

namespace tickwalk::internal {

// The wrappers' tracker if the process has that library, and else the core's
// own. RecordAllocation uses it from then on. Thread-safe, not signal-safe.
TICKWALK_CORE_PRIVATE const HeapLink& ChooseHeapLink() noexcept;

// `caller` is where the public function returns to.
void RecordAllocationOf(uintptr_t caller, const void* block,
                        size_t bytes) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_RECORD_ALLOCATION_H_
