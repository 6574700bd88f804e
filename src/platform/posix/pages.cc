#include "platform/pages.h"

#include <sys/mman.h>

#include <new>

namespace tickwalk::internal {

Pages::Pages(size_t size)
    : data_(static_cast<std::byte*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANON, -1, 0))),
      size_(size) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

Pages::~Pages() { munmap(data_, size_); }

}  // namespace tickwalk::internal
