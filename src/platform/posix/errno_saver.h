#ifndef TICKWALK_PLATFORM_POSIX_ERRNO_SAVER_H_
#define TICKWALK_PLATFORM_POSIX_ERRNO_SAVER_H_

#include <cerrno>

namespace tickwalk::internal {

// Puts errno back as it was. Signal-safe.
class ErrnoSaver {
 public:
  ErrnoSaver() = default;
  ~ErrnoSaver() { errno = saved_; }
  ErrnoSaver(const ErrnoSaver&) = delete;
  ErrnoSaver& operator=(const ErrnoSaver&) = delete;

 private:
  int saved_ = errno;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_ERRNO_SAVER_H_
