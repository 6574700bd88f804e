#ifndef TICKWALK_SAMPLER_H_
#define TICKWALK_SAMPLER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "tickwalk/export.h"
#include "tickwalk/register_state.h"
#include "tickwalk/registration.h"
#include "tickwalk/runtime_instance.h"
#include "tickwalk/status.h"

namespace tickwalk {

// Plain data: signal-safe, and thread-safe while only read.
struct SamplerOptions {
  // Wall-clock time between ticks, from 100 microseconds to an hour.
  std::chrono::nanoseconds interval = std::chrono::milliseconds(1);
  ThreadId thread = 0;  // 0: the thread that constructs the Sampler.
  int signal = 0;       // 0: SIGPROF. Not used on Windows.
  // If set, ticks go to whichever thread holds it, in place of `thread`. It
  // must outlive the sampler.
  const RuntimeInstance* runtime = nullptr;
};

// Interrupts one thread at a steady interval, running or not, and hands its
// registers to a callback. A tick can make a sleeping call fail with EINTR.
//
// All members but the destructor are thread-safe. Only those that say so are
// signal-safe. In a forked child the sampler is stopped, and may start again.
class TICKWALK_API Sampler {
 public:
  // Runs in the signal handler, or on Windows on another thread while this one
  // is suspended. So it must be signal-safe, and must return.
  using Callback = std::function<void(const RegisterState&)>;

  explicit Sampler(Callback callback, SamplerOptions options = {}) noexcept;
  ~Sampler();  // Stops.
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  Status Start() noexcept;
  // When it returns, the callback is not running and will not run. Idempotent.
  void Stop() noexcept;

  // No tick is sent until every Pause has had its Resume. Signal-safe.
  void Pause() noexcept;
  void Resume() noexcept;

  // True between Start and Stop, paused or not. Signal-safe.
  bool IsActive() const noexcept;
  // Calls of the callback so far. Signal-safe.
  uint64_t samples_taken() const noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_SAMPLER_H_
