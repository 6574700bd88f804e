// The parts of a text report that are about waiting. Each is empty if the
// profile has nothing of the kind.
#ifndef TICKWALK_VIEWS_WAIT_REPORT_H_
#define TICKWALK_VIEWS_WAIT_REPORT_H_

#include <string>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The locks that cost most, and the waits that have no known holder.
std::string WriteWaits(const ProfileData& data, bool is_full);
// Only the first of those, in a few lines.
std::string WriteWorstLocks(const ProfileData& data);
// The steps of the critical path. Short ones are summed up, unless `is_full`.
std::string WriteCriticalPath(const ProfileData& data, bool is_full);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_WAIT_REPORT_H_
