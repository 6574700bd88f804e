#include "platform/map_pages.h"

#include <sys/mman.h>

namespace tickwalk::internal {

void* MapPages(size_t size) noexcept {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANON, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

void UnmapPages(void* pages, size_t size) noexcept { munmap(pages, size); }

}  // namespace tickwalk::internal
