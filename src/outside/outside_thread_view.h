#ifndef TICKWALK_OUTSIDE_OUTSIDE_THREAD_VIEW_H_
#define TICKWALK_OUTSIDE_OUTSIDE_THREAD_VIEW_H_

#include <memory>

#include "outside/outside_tasks.h"
#include "sampling/thread_view.h"

namespace tickwalk::internal {

// For a thread of another process. `tasks` outlives the view.
std::unique_ptr<ThreadView> ViewOutsideThread(ThreadId thread,
                                              OutsideTasks& tasks);

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_THREAD_VIEW_H_
