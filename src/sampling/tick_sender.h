// The one thread that sends every sampler's ticks. It starts with the first
// client and ends with the last. Thread-safe, not signal-safe.
#ifndef TICKWALK_SAMPLING_TICK_SENDER_H_
#define TICKWALK_SAMPLING_TICK_SENDER_H_

#include <optional>

#include "base/clock.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

class TickClient {
 public:
  // Runs on the sender thread.
  virtual void OnDeadline() = 0;
  // How long after that call the next should come. Unset keeps the interval.
  virtual std::optional<Nanos> NextPause() { return std::nullopt; }

 protected:
  ~TickClient() = default;
};

// Calls the client on absolute deadlines. A deadline that has passed unserved
// is skipped, not made up for. Throws if there is no memory or no thread.
void StartTicks(TickClient* client, Nanos interval);
// Waits for a call of the client that is under way.
void StopTicks(TickClient* client) noexcept;

// 0 while there is none.
ThreadId SenderThreadId() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_TICK_SENDER_H_
