// The whole C++ API. Profile, and the classes that make one, need
// tickwalk::tickwalk, and Pusher needs tickwalk::push. The rest is in
// tickwalk::core.
#ifndef TICKWALK_TICKWALK_H_
#define TICKWALK_TICKWALK_H_

#include "tickwalk/code_events.h"
#include "tickwalk/continuous_profiler.h"
#include "tickwalk/eh_frame_builder.h"
#include "tickwalk/flight_recorder.h"
#include "tickwalk/frame_iterator.h"
#include "tickwalk/heap.h"
#include "tickwalk/profile.h"
#include "tickwalk/profile_builder.h"
#include "tickwalk/profiler.h"
#include "tickwalk/push.h"
#include "tickwalk/register_state.h"
#include "tickwalk/registration.h"
#include "tickwalk/return_address.h"
#include "tickwalk/runtime_instance.h"
#include "tickwalk/sampler.h"
#include "tickwalk/scopes.h"
#include "tickwalk/span.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/status.h"
#include "tickwalk/tags.h"
#include "tickwalk/thread_state.h"
#include "tickwalk/tick_sample.h"
#include "tickwalk/vm_state.h"

#endif  // TICKWALK_TICKWALK_H_
