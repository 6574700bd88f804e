#ifndef TICKWALK_PROCESS_SPARE_DESCRIPTORS_H_
#define TICKWALK_PROCESS_SPARE_DESCRIPTORS_H_

#include <cerrno>

#include "platform/posix/descriptor.h"

namespace tickwalk::internal {

// For a descriptor that will be kept. Closes it, and sets errno, if too few
// would be left to read names and to save the profile.
inline Descriptor UnlessScarce(Descriptor descriptor) {
  constexpr long kReserved = 32;
  if (descriptor.number() + kReserved < sysconf(_SC_OPEN_MAX))
    return descriptor;
  descriptor = {};
  errno = EMFILE;
  return {};
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_SPARE_DESCRIPTORS_H_
