#ifndef TICKWALK_PROFILE_PROFILE_DATA_H_
#define TICKWALK_PROFILE_PROFILE_DATA_H_

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "profile/sequence_table.h"
#include "tickwalk/profile.h"
#include "tickwalk/registration.h"
#include "tickwalk/vm_state.h"

namespace tickwalk::internal {

// A profile's content. Its parts refer to each other by index. Names are bytes
// as the profiled program had them; each format makes them safe for itself.
struct ProfileData {
  static constexpr uint32_t kNoMapping = UINT32_MAX;

  // Frames that stand for what is missing.
  static constexpr char kLostName[] = "[lost]";
  static constexpr char kSpoiledName[] = "[spoiled]";
  static constexpr char kTruncatedName[] = "[truncated]";
  static constexpr char kCollectingName[] = "[garbage collection]";
  static constexpr char kOverLimitName[] = "[over the memory limit]";
  static constexpr char kEmptyName[] = "[no frames]";
  static constexpr char kUnknownName[] = "[unknown]";

  struct Mapping {  // A module's code.
    std::string path;
    std::string build_id;  // Raw bytes.
    uint64_t start = 0;
    uint64_t limit = 0;
    uint64_t file_offset = 0;
  };
  enum class Origin : uint8_t { kNative, kGenerated, kInterpreted };
  struct Function {
    std::string name;
    std::string file;
    Origin origin = Origin::kNative;
  };
  struct Line {
    uint32_t function = 0;
    uint32_t number = 0;
  };
  struct Location {
    uint32_t mapping = kNoMapping;
    uint64_t address = 0;     // Within the call, for a caller's frame.
    std::vector<Line> lines;  // Inlined functions first. Empty until named.
  };
  struct Context {
    ThreadId thread = 0;
    std::string thread_name;
    VmState state = VmState::kNone;
    uint64_t process = 0;
    std::vector<std::pair<std::string, std::string>> labels = {};

    auto tied() const {
      return std::tie(thread, state, process, thread_name, labels);
    }
    bool operator<(const Context& other) const { return tied() < other.tied(); }
  };
  struct Sample {  // All ticks with one stack and context.
    uint32_t stack = 0;
    uint32_t context = 0;
    uint64_t ticks = 0;
    Nanos weight{};
  };

  struct Tick {  // One of a sample's.
    uint32_t sample = 0;
    Nanos time{};  // From the profile's start.
    Nanos weight{};
  };

  std::vector<Mapping> mappings;
  std::vector<Function> functions;
  std::vector<Location> locations;
  SequenceTable stacks;  // Of locations, innermost first.
  std::vector<Context> contexts;
  std::vector<Sample> samples;
  Nanos period = std::chrono::milliseconds(1);
  std::vector<Tick>
      timeline;          // In any order. It may hold only some of the ticks.
  bool has_time = true;  // Else weights are plain counts of `period`.
  bool is_wall = false;  // The time is not CPU time.
  Nanos start_time{};    // Since 1970.
  std::string source = "none";
  ProfileStats stats;

  static Profile Wrap(ProfileData data) {
    Profile profile;
    profile.data_ = std::make_shared<const ProfileData>(std::move(data));
    return profile;
  }
  static const ProfileData& Of(const Profile& profile) {
    static const ProfileData empty;
    return profile.data_ ? *profile.data_ : empty;
  }
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_PROFILE_DATA_H_
