// Keeps the handler of a signal installed for as long as any sampler uses it.
// Thread-safe, not signal-safe.
#ifndef TICKWALK_SAMPLING_TICK_SIGNAL_H_
#define TICKWALK_SAMPLING_TICK_SIGNAL_H_

#include "tickwalk/status.h"

namespace tickwalk::internal {

// Calls nest. It waits for the loader, whose caller may be starting a sampler
// too, so call it with no lock held.
Status AcquireTickSignal(int signal);
// `undelivered` says that a tick may still be waiting for some thread.
void ReleaseTickSignal(int signal, bool undelivered) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_TICK_SIGNAL_H_
