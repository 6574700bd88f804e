#ifndef TICKWALK_PLATFORM_MAP_PAGES_H_
#define TICKWALK_PLATFORM_MAP_PAGES_H_

#include <cstddef>

#include "base/compiler.h"

namespace tickwalk::internal {

// Zeroed memory, or null. On POSIX systems it does not come from the allocator.
TICKWALK_CORE_PRIVATE void* MapPages(size_t size) noexcept;
TICKWALK_CORE_PRIVATE void UnmapPages(void* pages, size_t size) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_MAP_PAGES_H_
