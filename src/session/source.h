#ifndef TICKWALK_SESSION_SOURCE_H_
#define TICKWALK_SESSION_SOURCE_H_

#include <string>
#include <vector>

#include "session/events.h"

namespace tickwalk::internal {

// Emits events to the sink that it was made with, and changes nothing else of
// the session's. It may read the process table, and keep its own notes in the
// rows.
class Source {
 public:
  virtual ~Source() = default;

  // Emits what has happened. Returns when it should be called again.
  virtual TimePoint Poll() = 0;
  // Also emits all that it has been holding back.
  virtual void Flush() = 0;
  virtual void SetSampling(bool is_on) = 0;
  // Takes no more samples. What it has taken can still be flushed.
  virtual void Close() = 0;
  // For the profile's heading: how the samples were taken. It may be empty.
  virtual std::string Describe(std::vector<std::string>* warnings) = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_SOURCE_H_
