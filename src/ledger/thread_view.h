#ifndef TICKWALK_LEDGER_THREAD_VIEW_H_
#define TICKWALK_LEDGER_THREAD_VIEW_H_

#include <optional>

#include "base/holder.h"
#include "ledger/charge.h"

namespace tickwalk::internal {

// One look at what a thread waits for.
struct HolderSighting {
  Holder holder = {};
  // Set if the holder's id was read from a lock at this address.
  uintptr_t lock = 0;
  bool is_lasting = true;  // As in HolderLog.
};

// How a WaitAccount sees its thread, which may be another process's, and
// where its samples go. Not signal-safe.
class ThreadView {
 public:
  virtual ~ThreadView() = default;

  virtual TimePoint Now() noexcept = 0;
  // It changes whenever the thread has run. Unset if the thread is gone.
  virtual std::optional<Nanos> CpuTime() noexcept = 0;
  // Unset if the kernel keeps no count.
  virtual std::optional<Nanos> RunnableTime() = 0;

  // Walks the stack, and returns true, if the thread waits.
  virtual bool WalkIfWaiting() = 0;
  // Makes the last walk the one that Write uses.
  virtual void KeepWalk() noexcept = 0;
  // `end` is when the charged time ended. A weight of zero or less is ignored.
  virtual void Write(TimePoint end, Charge charge, Holder holder) noexcept = 0;
  // For the wait that was kept, as it is now.
  virtual HolderSighting LookForHolder() noexcept = 0;

  // Time that the thread spent preempted goes to the stack of its next tick.
  virtual void OweRunnableTime(Nanos time) noexcept = 0;
  virtual Nanos TakeOwedTime() noexcept = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_LEDGER_THREAD_VIEW_H_
