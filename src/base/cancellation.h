// A host may cancel a thread that is inside tickwalk. The request must wait
// until tickwalk returns: unwinding from there would end the process, or leave
// a lock held.
#ifndef TICKWALK_BASE_CANCELLATION_H_
#define TICKWALK_BASE_CANCELLATION_H_

#include "base/compiler.h"

namespace tickwalk::internal {

// The system's folder defines these two. The second unwinds if the thread
// allows cancellation at any instruction, and a request has come.
TICKWALK_CORE_PRIVATE int DisableCancellation() noexcept;
TICKWALK_CORE_PRIVATE void RestoreCancellation(int state);

class CancellationDisabled {
 public:
  CancellationDisabled() = default;
  ~CancellationDisabled() { RestoreCancellation(state_); }
  CancellationDisabled(const CancellationDisabled&) = delete;
  CancellationDisabled& operator=(const CancellationDisabled&) = delete;

 private:
  const int state_ = DisableCancellation();
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_CANCELLATION_H_
