// The limits on a file that is read. A few bytes can describe a profile that no
// machine could hold, so each is checked before the memory is taken.
#ifndef TICKWALK_FORMATS_INPUT_LIMITS_H_
#define TICKWALK_FORMATS_INPUT_LIMITS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/profile_editor.h"

namespace tickwalk::internal {

inline constexpr size_t kMaxInputSize = size_t{512} << 20;  // Unpacked.
inline constexpr size_t kMaxStackDepth = 65536;  // With inlined frames.
// Half the range, so that rounding and differences cannot overflow.
inline constexpr Weight kMaxTotalWeight = INT64_MAX / 2;

// Throws std::runtime_error, naming the limit, if `amount` is past it.
void CheckLimit(uint64_t amount, uint64_t limit, const char* what,
                const char* unit = "");
void CheckStackDepth(size_t depth);

// Adds a file's samples to a profile. Throws std::runtime_error at a limit.
class LimitedEditor : public ProfileEditor {
 public:
  using ProfileEditor::ProfileEditor;

  // Counts text or table entries that the profile will keep.
  void Charge(size_t bytes);
  // LocationNamed, which also charges a name that is new.
  uint32_t LocationCharged(std::string_view name);
  // An empty stack is given one frame that says so. Returns the sample's index.
  uint32_t AddChecked(std::vector<uint32_t>& stack,
                      const ProfileData::Context& context, uint64_t ticks,
                      Weight weight, std::optional<Nanos> time = {});

 private:
  struct Size {
    size_t frames = 0;
    uint64_t name_bytes = 0;
  };
  void MeasureNewLocations();

  std::vector<Size> location_sizes_;
  uint64_t total_frames_ = 0;
  uint64_t charged_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_INPUT_LIMITS_H_
