#ifndef TICKWALK_PROFILER_H_
#define TICKWALK_PROFILER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tickwalk/export.h"
#include "tickwalk/profile.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/status.h"
#include "tickwalk/tags.h"

namespace tickwalk {

enum class ProfileClock : uint8_t {
  kCpu,
  // Waiting threads too. None is woken. Where the system hides their stacks,
  // waits have their time and no frames: see `wake_waiting_threads`.
  kWall,
};

// docs/accuracy.md compares them.
enum class TickSource : uint8_t {
  // The last of those below that the system allows. Where Linux refuses timers,
  // Start fails rather than take kSignal.
  kAuto,
  kSignal,  // A sender thread, on every system. It can cause a rare EINTR.
  kTimer,   // Linux: a timer for each thread. As coarse as the kernel's tick.
  kPerf,    // Linux: perf events, and timers for the time in the kernel.
};

// Plain data: signal-safe, and thread-safe while only read.
struct ProfilerOptions {
  int rate_hz = 1000;       // Samples a CPU second of each thread: 1 to 10,000.
  size_t max_frames = 512;  // 1 to 16,384. Deeper stacks lose their outer part.
  // 0: SIGURG, which kills nobody, or SIGPROF if the host handles SIGURG. Not
  // used on Windows.
  int signal = 0;
  Unwinder unwinder = Unwinder::kAuto;
  // False keeps addresses and build ids alone, for `tickwalk report` to name.
  bool symbolize = true;
  // Keeps each tick's time. Without it, memory depends on distinct stacks
  // alone.
  bool keep_times = false;
  // In bytes, between two calls of Flush. Samples past it go to one bucket.
  size_t memory_limit = size_t{256} << 20;
  ProfileClock clock = ProfileClock::kCpu;
  TickSource source = TickSource::kAuto;
  // Lets Flush and Stop download missing debug files from the servers that
  // DEBUGINFOD_URLS names. Without it, tickwalk never uses the network.
  bool fetch_debug_data = false;
  // In bytes: how much of the symbols that one Flush reads is kept for the
  // next.
  size_t symbol_cache_limit = size_t{256} << 20;
  // On the wall clock, where the system hides the stacks of waiting threads,
  // gets them by interrupting those threads. Their calls can then fail with
  // EINTR.
  bool wake_waiting_threads = false;
  // Samples the heap too. malloc and new are seen only if the program links
  // tickwalk::heap. Not for a FlightRecorder.
  bool heap = false;
  // The mean number of bytes between two such samples. 1 takes every
  // allocation.
  size_t heap_interval = size_t{512} << 10;
  Tags tags = {};
};

// Samples every thread of the process, present and future, but for tickwalk's
// own. With perf events it hears of most new threads at once. Any other is
// found within about 50 ms, or two seconds among thousands, unless it calls
// RegisterThread.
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
  // What has gathered since the last call; sampling goes on, with no gap. Both
  // calls read symbols on the calling thread, and give an empty profile if the
  // profiler is not running. If there is no memory even for a profile without
  // names, its status says so, and the next call gets the samples.
  Profile Flush() noexcept;
  Profile Stop() noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_PROFILER_H_
