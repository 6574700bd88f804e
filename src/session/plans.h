#ifndef TICKWALK_SESSION_PLANS_H_
#define TICKWALK_SESSION_PLANS_H_

#include "sampling/sampling_plan.h"
#include "session/aggregator.h"

namespace tickwalk::internal {

// Checks the options that Profiler and the command share.
Status MakePlans(const ProfilerOptions& options, SamplingPlan* sampling,
                 AggregationPlan* aggregation);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_PLANS_H_
