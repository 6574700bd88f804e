#ifndef TICKWALK_ANALYSIS_NAMED_STACKS_H_
#define TICKWALK_ANALYSIS_NAMED_STACKS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile_data.h"
#include "model/text.h"

namespace tickwalk::internal {

std::string_view NameOf(VmState state);
// All three are printable.
std::string ProgramTitle(const ProfileData::Context& context);
std::string ThreadTitle(const ProfileData::Context& context);
std::string ProcessTitle(const ProfileData::Context& context);

// A tree of several programs has a frame for each at its roots.
inline constexpr char kProgramFrameStart[] = "[program ";
std::string ProgramFrameName(const ProfileData::Context& context);

// A profile's stacks as function names, which is how most formats see them.
class NamedStacks {
 public:
  struct Name {
    std::string text;    // Printable.
    std::string module;  // Printable. For a guest function, its file.
    std::string file;    // Printable.
    ProfileData::Origin origin;
  };

  // Goes through one stack's frames, outermost first.
  struct Cursor {
    bool AtEnd() const { return locations.empty(); }

    SequenceTable::Sequence locations;
    uint32_t names_passed = 0;  // Of the last location.
  };

  // With `kShort`, functions that have one short name count as one.
  enum class Naming : bool { kWhole, kShort };
  explicit NamedStacks(const ProfileData& data, Naming naming = Naming::kWhole);

  const std::vector<Name>& names() const { return names_; }
  uint32_t NameOf(uint32_t function) const {
    return name_of_function_[function];
  }
  // Indexes into names(), outermost first. Valid until the next call.
  std::span<const uint32_t> Expand(SequenceTable::Sequence locations);
  std::span<const uint32_t> Expand(uint32_t stack) {
    return Expand(data_.stacks[stack]);
  }
  // Returns the name at the cursor, and moves past it.
  uint32_t TakeName(Cursor& cursor) const {
    const std::span<const uint32_t> names = NamesAt(cursor.locations.back());
    const uint32_t name = names[cursor.names_passed];
    if (++cursor.names_passed == names.size())
      cursor = {cursor.locations.first(cursor.locations.size() - 1)};
    return name;
  }
  // For each location, the sum of `cost_of` over its names. See SumOver.
  template <typename Cost>
  std::vector<uint64_t> LocationCosts(Cost cost_of) const {
    std::vector<uint64_t> costs(data_.locations.size());
    for (uint32_t location = 0; location < costs.size(); ++location) {
      for (const uint32_t name : NamesAt(location))
        costs[location] += cost_of(names_[name]);
    }
    return costs;
  }

 private:
  std::span<const uint32_t> NamesAt(uint32_t location) const {
    return {location_names_.data() + location_starts_[location],
            location_names_.data() + location_starts_[location + 1]};
  }

  const ProfileData& data_;
  std::vector<Name> names_;
  std::vector<uint32_t> name_of_function_;
  // Every location's names in one array, which stays in the CPU's cache.
  std::vector<uint32_t> location_names_;
  std::vector<size_t> location_starts_ = {0};

  std::vector<uint32_t> expanded_;
};

inline uint64_t SumOver(SequenceTable::Sequence stack,
                        const std::vector<uint64_t>& location_costs) {
  uint64_t sum = 0;
  for (const uint32_t location : stack) sum += location_costs[location];
  return sum;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_NAMED_STACKS_H_
