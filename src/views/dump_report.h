#ifndef TICKWALK_VIEWS_DUMP_REPORT_H_
#define TICKWALK_VIEWS_DUMP_REPORT_H_

#include <string>

#include "analysis/thread_dump.h"

namespace tickwalk::internal {

// `data` is the profile that the dump was made from.
std::string WriteDump(const ProfileData& data, const ThreadDump& dump,
                      uint64_t process, bool is_full);
std::string WriteJsonDump(const ProfileData& data, const ThreadDump& dump,
                          uint64_t process);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_DUMP_REPORT_H_
