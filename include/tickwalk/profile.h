#ifndef TICKWALK_PROFILE_H_
#define TICKWALK_PROFILE_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tickwalk/export.h"
#include "tickwalk/registration.h"
#include "tickwalk/status.h"
#include "tickwalk/thread_state.h"
#include "tickwalk/vm_state.h"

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

// Views of a profile's content. Their text lives as long as the Profile does.
// Plain data: thread-safe while only read, and not signal-safe.
struct ProfileFrame {
  std::string_view function;  // Empty if names were not read.
  std::string_view file;
  std::string_view module;  // Its path. Empty for generated code.
  int line = 0;
  uint64_t address = 0;
  bool is_inlined = false;  // Into the next frame.
};
struct ProfileLabel {
  std::string_view key;
  std::string_view value;
};
struct ProfileSample {
  // For another tool's profile that does not measure time, this counts its
  // unit.
  std::chrono::nanoseconds weight{};
  std::vector<ProfileFrame> frames;  // Leaf first.
  ThreadId thread = 0;
  uint64_t process = 0;
  ThreadState state = ThreadState::kUnknown;
  // From the profile's start. Set only if times were kept.
  std::optional<std::chrono::nanoseconds> time;
  std::vector<ProfileLabel> labels;
  uint64_t ticks = 0;  // How many it stands for.
  std::string_view thread_name;
  std::string_view command;  // The process's command line, under `record`.
  VmState vm_state = VmState::kNone;
  // The time was measured, but the stack is one that was seen at another
  // moment.
  bool is_estimated = false;
};

// One function's weight in two profiles. `self` leaves its callees out.
// Plain data: thread-safe while only read, and not signal-safe.
struct FunctionChange {
  std::string function;
  std::chrono::nanoseconds self{};
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds base_self{};
  std::chrono::nanoseconds base_total{};
  // Chance alone could well have changed `self` by this much: the change is
  // under two standard errors.
  bool is_within_noise = false;
};

// Named stacks and their weights. Immutable and cheap to copy.
// Thread-safe, not signal-safe.
class TICKWALK_API Profile {
 public:
  Profile() = default;  // Empty.

  // Each call below that fails leaves its output alone. An output may also be
  // one of the inputs.

  // Reads a pprof or folded file, and names what it can from files on this
  // machine.
  static Status Load(const std::filesystem::path& path, Profile* out) noexcept;
  // Refuses profiles of different kinds, such as CPU and wall-clock time.
  static Status Merge(const std::vector<Profile>& profiles,
                      Profile* out) noexcept;
  // Ticks with a time come first, one by one and in order. The rest come summed
  // by stack, thread and labels. The sample is valid only during the call.
  Status ForEachSample(
      const std::function<void(const ProfileSample&)>& visit) const noexcept;
  // Keeps those of the same samples that `is_wanted` accepts.
  Status Filter(const std::function<bool(const ProfileSample&)>& is_wanted,
                Profile* out) const noexcept;
  // The same profile with another of its values as the weight, such as
  // "inuse_space". All else then shows that one.
  Status WithValue(std::string_view name, Profile* out) const noexcept;
  // Every function, the largest change first. With `scale`, the base's weights
  // are first scaled so that both totals are equal.
  Status Compare(const Profile& base, std::vector<FunctionChange>* out,
                 bool scale = false) const noexcept;

  // Picks the format by extension. The file is replaced whole or not at all.
  // Both calls fail for a profile that is empty because memory ran out.
  Status Save(const std::filesystem::path& path) const noexcept;
  // Replaces `*out`, or leaves it alone on failure.
  Status Serialize(Format format, std::string* out) const noexcept;

  ProfileStats stats() const noexcept;
  // Why this profile holds less than was sampled, if it does: samples were
  // lost, or there was no memory to name them. What it does hold is true.
  Status status() const noexcept;

 private:
  friend struct internal::ProfileData;
  std::shared_ptr<const internal::ProfileData> data_;
  bool is_out_of_memory_ = false;
};

}  // namespace tickwalk

#endif  // TICKWALK_PROFILE_H_
