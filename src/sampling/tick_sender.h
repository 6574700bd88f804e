// The one thread that sends every sampler's ticks. It starts with the first
// client and ends with the last. Thread-safe, not signal-safe.
#ifndef TICKWALK_SAMPLING_TICK_SENDER_H_
#define TICKWALK_SAMPLING_TICK_SENDER_H_

#include "base/clock.h"
#include "tickwalk/registration.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// No two of these calls overlap, on any client.
class TickClient {
 public:
  // On the sender thread.
  virtual void OnDeadline() = 0;

  // Once no further tick will be sent. Returns whether one was never taken.
  virtual bool CloseSlots() noexcept = 0;

 protected:
  ~TickClient() = default;
};

// Installs the handler for `signal`, and calls the client on absolute
// deadlines. A deadline that has passed unserved is skipped, not made up for.
// If it fails, it has called CloseSlots.
Status StartTicks(TickClient* client, Nanos interval, int signal);
void StopTicks(TickClient* client) noexcept;

// 0 while there is none.
ThreadId SenderThreadId() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_TICK_SENDER_H_
