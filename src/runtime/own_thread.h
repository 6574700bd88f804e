#ifndef TICKWALK_RUNTIME_OWN_THREAD_H_
#define TICKWALK_RUNTIME_OWN_THREAD_H_

#include "base/thread_record.h"

namespace tickwalk::internal {

// The calling thread's record, which is made at the first call and lasts until
// the thread exits. Null if it cannot be made. Not signal-safe.
ThreadRecord* OwnThreadRecord() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_OWN_THREAD_H_
