#ifndef TICKWALK_OUTSIDE_OUTSIDE_THREAD_VIEW_H_
#define TICKWALK_OUTSIDE_OUTSIDE_THREAD_VIEW_H_

#include <memory>

#include "ledger/thread_view.h"
#include "outside/outside_reporter.h"

namespace tickwalk::internal {

// For a thread of another process. `reporter` outlives the view.
std::unique_ptr<ThreadView> ViewOutsideThread(ThreadId thread,
                                              OutsideReporter& reporter);

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_THREAD_VIEW_H_
