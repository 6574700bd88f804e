// Sends profiles to a Pyroscope server. This needs tickwalk::push, which links
// libcurl. See docs/servers.md.
#ifndef TICKWALK_PUSH_H_
#define TICKWALK_PUSH_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "tickwalk/export.h"
#include "tickwalk/profile.h"

namespace tickwalk {

// Plain data: thread-safe while only read, and not signal-safe.
struct PushOptions {
  std::string url = {};  // The server's, such as http://pyroscope:4040.
  // Lines of NAME=VALUE, for TICKWALK_PUSH_TOKEN and its kin. If this is empty,
  // TICKWALK_PUSH_CREDENTIALS names the file. Variables of the environment come
  // before it.
  std::filesystem::path credentials_file = {};
  // Profiles that cannot be sent are saved here. It is made when first needed,
  // and past the limit its oldest profiles are removed.
  std::filesystem::path unsent_folder = "tickwalk-unsent";
  uint64_t max_unsent_bytes = uint64_t{64} << 20;
  // Past this, the oldest of those that wait in memory go to that folder.
  uint64_t max_queued_bytes = uint64_t{16} << 20;
  std::chrono::nanoseconds timeout = std::chrono::seconds(10);  // Of a request.
};

// Counts of profiles since Start. Plain data: signal-safe, and thread-safe
// while only read.
struct PushStats {
  uint64_t sent = 0;
  uint64_t queued = 0;
  uint64_t kept = 0;     // Saved in the folder.
  uint64_t dropped = 0;  // Neither sent nor saved.
  uint64_t removed = 0;  // From the folder, to stay within its limit.
};

// A thread of its own sends each profile, and tries again after what may pass.
//
// All members but the destructor are thread-safe; none is signal-safe. In a
// forked child it is stopped, and may start again.
class TICKWALK_API Pusher {
 public:
  Pusher() noexcept;
  ~Pusher();  // Stops.
  Pusher(const Pusher&) = delete;
  Pusher& operator=(const Pusher&) = delete;

  // It checks the options, and does not yet reach for the server.
  Status Start(const PushOptions& options) noexcept;
  // Queues the profile, and never waits for the server. Call it from a
  // ContinuousProfiler's callback. The profile needs the tag service_name.
  // status() has any failure too.
  Status Push(const Profile& profile) noexcept;
  // Tries for two seconds more, saves what is left, and returns status().
  Status Stop() noexcept;

  PushStats stats() const noexcept;
  // Why a profile was last given up on, since Start.
  Status status() const noexcept;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickwalk

#endif  // TICKWALK_PUSH_H_
