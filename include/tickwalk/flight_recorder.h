#ifndef TICKWALK_FLIGHT_RECORDER_H_
#define TICKWALK_FLIGHT_RECORDER_H_

#include <chrono>
#include <memory>

#include "tickwalk/export.h"
#include "tickwalk/profiler.h"

namespace tickwalk {

// Keeps the last few seconds of samples, with their times, for when something
// turns out to have been slow. Its memory stays within `options.memory_limit`.
//
// All members but the destructor are thread-safe; none is signal-safe. In a
// forked child it is stopped and empty, and may start again.
class TICKWALK_API FlightRecorder {
 public:
  // `window` is 100 ms to an hour.
  explicit FlightRecorder(
      std::chrono::nanoseconds window = std::chrono::seconds(10),
      ProfilerOptions options = {}) noexcept;
  ~FlightRecorder();  // Stops.
  FlightRecorder(const FlightRecorder&) = delete;
  FlightRecorder& operator=(const FlightRecorder&) = delete;

  Status Start() noexcept;
  // The window that ends now. Recording goes on, and the samples stay for any
  // later call. It reads symbols on the calling thread. Empty if not running.
  Profile Take() noexcept;
  // Discards the samples.
  void Stop() noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_FLIGHT_RECORDER_H_
