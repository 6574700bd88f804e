// The whole C++ API. Profile, ProfileBuilder and Profiler need
// tickwalk::tickwalk; the rest is in tickwalk::core.
#ifndef TICKWALK_TICKWALK_H_
#define TICKWALK_TICKWALK_H_

#include "tickwalk/code_events.h"
#include "tickwalk/eh_frame_builder.h"
#include "tickwalk/frame_iterator.h"
#include "tickwalk/profile.h"
#include "tickwalk/profile_builder.h"
#include "tickwalk/profiler.h"
#include "tickwalk/register_state.h"
#include "tickwalk/registration.h"
#include "tickwalk/return_address.h"
#include "tickwalk/runtime_instance.h"
#include "tickwalk/sampler.h"
#include "tickwalk/scopes.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/status.h"
#include "tickwalk/tick_sample.h"
#include "tickwalk/vm_state.h"

#endif  // TICKWALK_TICKWALK_H_
