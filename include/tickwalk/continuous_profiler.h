#ifndef TICKWALK_CONTINUOUS_PROFILER_H_
#define TICKWALK_CONTINUOUS_PROFILER_H_

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>

#include "tickwalk/export.h"
#include "tickwalk/profiler.h"

namespace tickwalk {

// Plain data: thread-safe while only read, and not signal-safe.
struct ContinuousOptions {
  ContinuousOptions() { profiler.rate_hz = 100; }

  ProfilerOptions profiler;
  // How much time each profile covers: 10 ms to a day.
  std::chrono::nanoseconds interval = std::chrono::minutes(1);

  // Set either of these two, or both.
  // It runs on a thread of tickwalk's, which takes no signals and is not
  // sampled. While it is slow sampling goes on, and the next profile covers
  // more time.
  std::function<void(const Profile&)> callback;
  // Profiles are saved here as tickwalk-TIME-PID.pb.gz. It is made if need be.
  std::filesystem::path folder;
  // The oldest files with such names are removed, whichever process wrote them.
  size_t max_files = 1440;
  uint64_t max_bytes = uint64_t{256} << 20;
};

// A Profiler to leave on. It hands over a profile at each interval.
//
// A profile that cannot be saved is added to the next one. After ten failures
// in a row it is dropped, and the next file that is saved says so.
//
// All members but the destructor are thread-safe; none is signal-safe. In a
// forked child it is stopped, and may start again.
class TICKWALK_API ContinuousProfiler {
 public:
  ContinuousProfiler() noexcept;
  ~ContinuousProfiler();  // Stops. Not from the callback.
  ContinuousProfiler(const ContinuousProfiler&) = delete;
  ContinuousProfiler& operator=(const ContinuousProfiler&) = delete;

  Status Start(const ContinuousOptions& options) noexcept;
  // Hands over the last profile, and returns status(). Not from the callback.
  Status Stop() noexcept;
  // The latest failure since Start: a profile was not saved, or was not whole.
  Status status() const noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_CONTINUOUS_PROFILER_H_
