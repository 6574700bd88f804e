// The whole C++ API. Profile, ProfileBuilder and Profiler need
// tickwalk::tickwalk; the rest is in tickwalk::core.
#ifndef TICKWALK_TICKWALK_H_
#define TICKWALK_TICKWALK_H_

#include "tickwalk/profile.h"
#include "tickwalk/profile_builder.h"
#include "tickwalk/profiler.h"
#include "tickwalk/register_state.h"
#include "tickwalk/registration.h"
#include "tickwalk/sampler.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/status.h"
#include "tickwalk/tick_sample.h"
#include "tickwalk/vm_state.h"

#endif  // TICKWALK_TICKWALK_H_
