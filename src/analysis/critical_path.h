#ifndef TICKWALK_ANALYSIS_CRITICAL_PATH_H_
#define TICKWALK_ANALYSIS_CRITICAL_PATH_H_

#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The chain of threads that the end of the run depended on, first step first.
// The steps touch, and do not overlap. `data` shows the wall clock, with times
// and names.
std::vector<ProfileData::Step> FindCriticalPath(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_CRITICAL_PATH_H_
