#ifndef TICKWALK_PROCESS_SPARE_DESCRIPTORS_H_
#define TICKWALK_PROCESS_SPARE_DESCRIPTORS_H_

#include <sys/resource.h>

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

// The command holds a perf event for each busy thread. A program that it starts
// must have its own limit by then.
inline void RaiseDescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_SPARE_DESCRIPTORS_H_
