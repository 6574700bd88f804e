// What a 32-bit program loads in place of a 64-bit command's agent. Without it
// the loader would print an error. It only tells the command that a process was
// missed. It is built with no headers or libraries, since a 64-bit machine may
// have none for 32 bits.
#include "record/agent/recording_names.h"

// NOLINTBEGIN: these are the C library's names.
extern "C" {
char* getenv(const char* name);
int readlink(const char* path, char* link, __SIZE_TYPE__ size);
int strcmp(const char* a, const char* b);
int open(const char* path, int flags, ...);
int pwrite(int file, const void* bytes, __SIZE_TYPE__ size, long offset);
int close(int file);
int* __errno_location();
}
// NOLINTEND

namespace tickwalk::internal {
namespace {

[[gnu::constructor]] void ReportMiss() {
  constexpr int kWriteOnly = 1;
  static char path[64];
  static char link[128];
  const char* value = getenv(kRecordingVariable);
  if (value == nullptr) return;
  while (*value != '\0' && *value++ != ' ') continue;
  for (char* to = path; *value != ' '; *to++ = *value++) {
    if (*value == '\0' || to == path + sizeof path - 1) return;
  }
  const int saved_errno = *__errno_location();
  if (readlink(path, link, sizeof link - 1) > 0 &&
      strcmp(link, value + 1) == 0) {
    const int file = open(path, kWriteOnly);
    pwrite(file, "\1", 1, kMissedNarrowOffset);
    close(file);
  }
  *__errno_location() = saved_errno;
}

}  // namespace
}  // namespace tickwalk::internal
