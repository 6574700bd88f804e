#ifndef TICKWALK_SAMPLING_OWN_THREAD_VIEW_H_
#define TICKWALK_SAMPLING_OWN_THREAD_VIEW_H_

#include <memory>

#include "ledger/thread_view.h"
#include "sampling/tick_driver.h"

namespace tickwalk::internal {

// Call it before the first ViewOwnThread. It takes the loader's lock, which the
// watcher of waits must not. Thread-safe.
void FindOwnLockFunctions();

// For a thread of this process. `ticks` outlives the view. Its Write allocates
// nothing and opens no file.
std::unique_ptr<ThreadView> ViewOwnThread(const SampledThread::Setup& setup,
                                          SampledThread& ticks);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_OWN_THREAD_VIEW_H_
