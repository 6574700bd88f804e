// What the readers of files share: their limits, and the merging of samples.
#ifndef TICKWALK_FORMATS_PROFILE_ASSEMBLER_H_
#define TICKWALK_FORMATS_PROFILE_ASSEMBLER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "profile/profile_data.h"
#include "profile/symbolize.h"

namespace tickwalk::internal {

inline constexpr size_t kMaxInputSize = size_t{512} << 20;  // Unpacked.
inline constexpr size_t kMaxStackDepth = 65536;  // With inlined frames.
inline constexpr size_t kMaxTotalFrames = size_t{1} << 28;
// The weight of a count of one, in a profile that has no time.
inline constexpr Nanos kUnitOfCounts{1000};

inline std::string TooDeepMessage() {
  return "a stack is deeper than the limit of " +
         std::to_string(kMaxStackDepth) + " frames";
}

class ProfileAssembler {
 public:
  explicit ProfileAssembler(ProfileData& data)
      : data_(data), functions_(data) {}

  FunctionInterner& functions() { return functions_; }
  // A location that is only a name.
  uint32_t LocationNamed(const std::string& name);
  // Throws std::runtime_error at a limit. May change `stack`.
  void Add(std::vector<uint32_t>& stack, const ProfileData::Context& context,
           uint64_t ticks, Nanos weight, std::optional<Nanos> time);

 private:
  ProfileData& data_;
  FunctionInterner functions_;
  std::unordered_map<std::string, uint32_t> named_locations_;
  std::map<ProfileData::Context, uint32_t> contexts_;
  SequenceTable samples_;  // Of a stack and a context.
  size_t total_frames_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_PROFILE_ASSEMBLER_H_
