#ifndef TICKWALK_SESSION_RING_RECORDS_H_
#define TICKWALK_SESSION_RING_RECORDS_H_

#include "sampling/sample_buffer.h"
#include "session/events.h"

namespace tickwalk::internal {

// Empties the buffer, and emits an event for each record that is well formed.
void DecodeRecords(const SampleBuffer& buffer, EventSink& sink);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_RING_RECORDS_H_
