// For a system that describes all of a process's threads in one call.
#ifndef TICKWALK_PLATFORM_POSIX_THREAD_TABLE_H_
#define TICKWALK_PLATFORM_POSIX_THREAD_TABLE_H_

#include <string>
#include <vector>

#include "tickwalk/registration.h"

namespace tickwalk::internal {

struct ThreadEntry {
  ThreadId id;
  std::string name;
  bool runnable;
};

// Empty, with errno set, on failure. The system's own folder defines it.
std::vector<ThreadEntry> ReadThreadTable();

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_THREAD_TABLE_H_
