#ifndef TICKWALK_MODEL_PROFILE_EDITOR_H_
#define TICKWALK_MODEL_PROFILE_EDITOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The index of the item for `key`, which is appended if the key is new. If it
// throws, both containers are as they were.
template <typename Index, typename Key, typename Item>
uint32_t FindOrAppend(Index& index, const Key& key, std::vector<Item>& items,
                      const Item& item) {
  if (const auto found = index.find(key); found != index.end())
    return found->second;
  items.push_back(item);
  try {
    return index.emplace(key, static_cast<uint32_t>(items.size() - 1))
        .first->second;
  } catch (...) {
    items.pop_back();
    throw;
  }
}

// Adds to a profile, and stores each function, context and stack only once. A
// call that throws adds no weight, so it can be repeated.
class ProfileEditor {
 public:
  explicit ProfileEditor(ProfileData& data);

  ProfileData& data() { return data_; }

  uint32_t FunctionOf(const ProfileData::Function& function);
  std::vector<ProfileData::Line> LinesOf(
      const std::vector<SourceFrame>& frames,
      ProfileData::Origin origin = ProfileData::Origin::kNative);
  // A location that has names and no address.
  uint32_t LocationOf(const std::vector<SourceFrame>& frames,
                      ProfileData::Origin origin);
  uint32_t LocationNamed(std::string_view name);

  uint32_t ContextOf(const ProfileData::Context& context) {
    return FindOrAppend(contexts_, context, data_.contexts, context);
  }
  // `stack` is innermost first. With a time, `ticks` must fit 32 bits. Both
  // return the index of the sample that they added to.
  uint32_t AddWeight(SequenceTable::Sequence stack, uint32_t context,
                     uint64_t ticks, Weight weight,
                     std::optional<Nanos> time = {});
  uint32_t AddSample(SequenceTable::Sequence stack,
                     const ProfileData::Context& context, uint64_t ticks,
                     Weight weight, std::optional<Nanos> time = {}) {
    return AddWeight(stack, ContextOf(context), ticks, weight, time);
  }

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  ProfileData& data_;
  // By a hash of each, so that long names are not stored twice.
  std::unordered_multimap<uint64_t, uint32_t> functions_;
  std::unordered_map<std::string, uint32_t, TextHash, std::equal_to<>>
      locations_by_name_;
  std::map<std::vector<uint32_t>, uint32_t> locations_by_lines_;
  std::map<ProfileData::Context, uint32_t> contexts_;
  // Most stacks have one sample, so only the others need a search. The first
  // is by stack, and the second by stack and context.
  std::vector<uint32_t> first_samples_;
  std::unordered_map<uint64_t, uint32_t> later_samples_;
};

// Sets the totals, and the counts of lost, spoiled and truncated samples, from
// the samples themselves. They then hold after any merging or filtering.
void RecountStats(ProfileData& data) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_PROFILE_EDITOR_H_
