#ifndef TICKWALK_PLATFORM_PAGES_H_
#define TICKWALK_PLATFORM_PAGES_H_

#include <cstddef>
#include <new>

#include "platform/map_pages.h"

namespace tickwalk::internal {

// A large block that goes back to the system when it is freed. glibc's malloc
// would not do: once it has freed such a block, it keeps later ones of that
// size resident, the host's too.
class Pages {
 public:
  explicit Pages(size_t size)
      : data_(static_cast<std::byte*>(MapPages(size))), size_(size) {
    if (data_ == nullptr) throw std::bad_alloc();
  }
  ~Pages() { UnmapPages(data_, size_); }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::byte* const data_;
  const size_t size_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_PAGES_H_
