#ifndef TICKWALK_PROFILER_H_
#define TICKWALK_PROFILER_H_

#include <cstddef>
#include <memory>

#include "tickwalk/export.h"
#include "tickwalk/profile.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/status.h"

namespace tickwalk {

// Plain data: signal-safe, and thread-safe while only read.
struct ProfilerOptions {
  int rate_hz = 1000;       // Samples a CPU second of each thread: 1 to 10,000.
  size_t max_frames = 512;  // 1 to 16,384. Deeper stacks lose their outer part.
  int signal = 0;           // 0: SIGPROF. Not used on Windows.
  Unwinder unwinder = Unwinder::kAuto;
  // False keeps addresses and build ids alone, for `tickwalk report` to name.
  bool symbolize = true;
  // Keeps each tick's time. Without it, memory depends on distinct stacks
  // alone.
  bool keep_times = false;
  // In bytes, between two calls of Flush. Samples past it go to one bucket.
  size_t memory_limit = size_t{256} << 20;
};

// Samples the CPU time of every thread of the process, present and future.
// A new thread is found within about 10 ms, or at once by RegisterThread.
//
// All members but the destructor are thread-safe; none is signal-safe. In a
// forked child the profiler is stopped and empty, and may start again.
class TICKWALK_API Profiler {
 public:
  explicit Profiler(ProfilerOptions options = {}) noexcept;
  ~Profiler();  // Stops, and discards what has gathered.
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  Status Start() noexcept;
  // What has gathered since the last call; sampling goes on, with no gap.
  // Both calls read symbols on the calling thread, and give an empty profile
  // if the profiler is not running.
  Profile Flush() noexcept;
  Profile Stop() noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_PROFILER_H_
