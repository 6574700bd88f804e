// For a system without mmap, whose heap gives large blocks back by itself.
#include "platform/pages.h"

#include <memory>

namespace tickwalk::internal {

Pages::Pages(size_t size)
    : data_(std::allocator<std::byte>().allocate(size)), size_(size) {}

Pages::~Pages() { std::allocator<std::byte>().deallocate(data_, size_); }

}  // namespace tickwalk::internal
