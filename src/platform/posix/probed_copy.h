#ifndef TICKWALK_PLATFORM_POSIX_PROBED_COPY_H_
#define TICKWALK_PLATFORM_POSIX_PROBED_COPY_H_

#include "base/address.h"
#include "platform/memory.h"

namespace tickwalk::internal {

// CopyWithoutFault where the kernel will not copy: probes each page just before
// reading it. Signal-safe.
inline bool ProbeAndCopy(uintptr_t from, void* to, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    if ((i == 0 || (from + i) % kMinPageSize == 0) && !IsReadable(from + i))
      return false;
    static_cast<uint8_t*>(to)[i] = LoadForeign<uint8_t>(from + i);
  }
  return true;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_PROBED_COPY_H_
