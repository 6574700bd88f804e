// For a system without mmap, whose heap gives large blocks back by itself.
#include "platform/map_pages.h"

#include <cstdlib>

namespace tickwalk::internal {

void* MapPages(size_t size) noexcept { return std::calloc(1, size); }
void UnmapPages(void* pages, size_t /*size*/) noexcept { std::free(pages); }

}  // namespace tickwalk::internal
