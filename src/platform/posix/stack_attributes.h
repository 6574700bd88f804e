#ifndef TICKWALK_PLATFORM_POSIX_STACK_ATTRIBUTES_H_
#define TICKWALK_PLATFORM_POSIX_STACK_ATTRIBUTES_H_

#include <pthread.h>

#include <optional>

#include "base/address.h"

namespace tickwalk::internal {

// The stack that a thread's attributes describe. Destroys them.
inline std::optional<AddressRange> TakeStackBounds(pthread_attr_t* attributes) {
  void* lowest = nullptr;
  size_t size = 0;
  const int error = pthread_attr_getstack(attributes, &lowest, &size);
  pthread_attr_destroy(attributes);
  if (error != 0) return std::nullopt;
  return AddressRange{ToAddress(lowest), ToAddress(lowest) + size};
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_STACK_ATTRIBUTES_H_
