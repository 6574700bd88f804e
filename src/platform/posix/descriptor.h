#ifndef TICKWALK_PLATFORM_POSIX_DESCRIPTOR_H_
#define TICKWALK_PLATFORM_POSIX_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace tickwalk::internal {

// Owns a file descriptor, and closes it. A negative number means none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(long number) : number_(static_cast<int>(number)) {}
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_DESCRIPTOR_H_
