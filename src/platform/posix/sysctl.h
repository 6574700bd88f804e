#ifndef TICKWALK_PLATFORM_POSIX_SYSCTL_H_
#define TICKWALK_PLATFORM_POSIX_SYSCTL_H_

#include <sys/types.h>
// After sys/types.h, which it needs on some systems.
#include <sys/sysctl.h>

#include <cerrno>
#include <vector>

namespace tickwalk::internal {

// The BSDs' answer to a query, as records. Empty on failure. If `name` ends in
// a count of records, `count` points to it.
template <typename Record, size_t kLength>
std::vector<Record> QuerySystem(int (&name)[kLength], int* count = nullptr) {
  constexpr size_t kMaxRecords = 1 << 20;
  for (std::vector<Record> records(32); records.size() <= kMaxRecords;
       records.resize(4 * records.size())) {
    size_t size = records.size() * sizeof(Record);
    if (count != nullptr) *count = static_cast<int>(records.size());
    const bool answered =
        sysctl(name, kLength, records.data(), &size, nullptr, 0) == 0;
    if (!answered && errno != ENOMEM) break;
    if (answered && size < records.size() * sizeof(Record)) {
      records.resize(size / sizeof(Record));
      return records;
    }
  }
  return {};
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_POSIX_SYSCTL_H_
