// Selecting by time. The blame that is kept is that for what holders did then.
#ifndef TICKWALK_ANALYSIS_TIME_FILTER_H_
#define TICKWALK_ANALYSIS_TIME_FILTER_H_

#include "model/profile_data.h"

namespace tickwalk::internal {

// Keeps the time from `from` until `to`, and cuts the ticks that span either.
// What has no time is kept only if asked for.
void KeepStretch(ProfileData& data, Nanos from, Nanos to,
                 bool keeps_untimed = false);

// Keeps the time of the critical path, as far as that lies in the stretch.
// Whatever no sample covers of a step becomes [unsampled], so the total is the
// path's length.
void KeepCriticalPath(ProfileData& data, Nanos from, Nanos to);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_TIME_FILTER_H_
