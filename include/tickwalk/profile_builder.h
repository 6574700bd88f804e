#ifndef TICKWALK_PROFILE_BUILDER_H_
#define TICKWALK_PROFILE_BUILDER_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "tickwalk/export.h"
#include "tickwalk/profile.h"
#include "tickwalk/status.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk {

// Plain data: signal-safe, and thread-safe while only read.
struct ProfileBuilderOptions {
  int rate_hz = 1000;  // How often the host's timer ticks: 1 to 1,000,000.
  // As in ProfilerOptions.
  bool symbolize = true;
  bool keep_times = false;
  size_t memory_limit = size_t{256} << 20;
  bool fetch_debug_data = false;
};

// Turns ticks that this process took itself into a Profile with names.
// Not signal-safe, and not thread-safe: use it from one thread at a time.
class TICKWALK_API ProfileBuilder {
 public:
  explicit ProfileBuilder(ProfileBuilderOptions options = {}) noexcept;
  ~ProfileBuilder();
  ProfileBuilder(const ProfileBuilder&) = delete;
  ProfileBuilder& operator=(const ProfileBuilder&) = delete;

  // Adds a tick that stands for `weight`; zero means one period. A library is
  // named if it was loaded during any call on this builder.
  Status Add(const TickSample& tick,
             std::chrono::nanoseconds weight = {}) noexcept;
  // Counts ticks that the host had no room for, at one period each.
  Status AddLost(uint64_t count) noexcept;

  // Names what has been added since the last call. Without memory, the
  // profile's status says so, and the ticks are kept for the next call.
  Profile Build() noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_PROFILE_BUILDER_H_
