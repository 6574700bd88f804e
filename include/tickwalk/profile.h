#ifndef TICKWALK_PROFILE_H_
#define TICKWALK_PROFILE_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "tickwalk/export.h"
#include "tickwalk/status.h"

namespace tickwalk {
namespace internal {
struct ProfileData;
}

enum class Format {
  kFolded,      // .folded: `outer;inner COUNT`, with COUNT in sampling periods.
  kText,        // .txt: top functions and a call tree.
  kPprof,       // .pb.gz or .pprof: the form to store, which `tickwalk report`
                // reads.
  kSpeedscope,  // .speedscope.json
  kCpuProfile,  // .cpuprofile, for Chrome's developer tools.
  kHtml,        // .html: a flame graph that needs no other file.
};

// How much a profile holds and how far to trust it. Plain data: signal-safe,
// and thread-safe while only read.
struct ProfileStats {
  uint64_t samples = 0;            // All ticks, those below included.
  uint64_t lost_samples = 0;       // Dropped because a buffer was full.
  uint64_t spoiled_samples = 0;    // Not even the pc could be trusted.
  uint64_t truncated_samples = 0;  // Did not reach the outermost frame.
  uint64_t guessed_samples = 0;    // Reached it through code without tables.
  std::chrono::nanoseconds sampled_time{};  // What the samples stand for.
  // CPU time that the process used and no sample stands for.
  std::chrono::nanoseconds missed_time{};
  std::chrono::nanoseconds duration{};  // Wall-clock time covered.
};

// Named stacks and their weights. Immutable and cheap to copy.
// Thread-safe, not signal-safe.
class TICKWALK_API Profile {
 public:
  Profile() = default;  // Empty.

  // Picks the format by extension. The file is replaced whole or not at all.
  Status Save(const std::filesystem::path& path) const noexcept;
  // Replaces `*out`, or leaves it alone on failure.
  Status Serialize(Format format, std::string* out) const noexcept;

  ProfileStats stats() const noexcept;

 private:
  friend struct internal::ProfileData;
  std::shared_ptr<const internal::ProfileData> data_;
};

}  // namespace tickwalk

#endif  // TICKWALK_PROFILE_H_
