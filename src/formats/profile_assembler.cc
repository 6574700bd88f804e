#include "formats/profile_assembler.h"

#include <stdexcept>

namespace tickwalk::internal {

uint32_t ProfileAssembler::LocationNamed(const std::string& name) {
  const auto [entry, is_new] = named_locations_.try_emplace(
      name, static_cast<uint32_t>(data_.locations.size()));
  if (is_new)
    data_.locations.emplace_back().lines = {{functions_.Intern(name), 0}};
  return entry->second;
}

void ProfileAssembler::Add(std::vector<uint32_t>& stack,
                           const ProfileData::Context& context, uint64_t ticks,
                           Nanos weight, std::optional<Nanos> time) {
  if (stack.empty()) stack.push_back(LocationNamed(ProfileData::kEmptyName));
  size_t depth = 0;
  for (const uint32_t location : stack)
    depth += std::max<size_t>(data_.locations[location].lines.size(), 1);
  if (depth > kMaxStackDepth) throw std::runtime_error(TooDeepMessage());
  // Half the range, so that rounding and differences cannot overflow.
  if (weight > Nanos::max() / 2 - data_.stats.sampled_time)
    throw std::runtime_error("the total is too large");

  const auto [entry, is_new] = contexts_.try_emplace(
      context, static_cast<uint32_t>(data_.contexts.size()));
  if (is_new) data_.contexts.push_back(context);
  const uint32_t key[] = {data_.stacks.Intern(stack), entry->second};
  const uint32_t sample = samples_.Intern(key);
  if (sample == data_.samples.size()) {
    if ((total_frames_ += depth) > kMaxTotalFrames)
      throw std::runtime_error(
          "its stacks hold more than the limit of 2^28 frames");
    data_.samples.push_back({key[0], key[1], 0, {}});
  }
  data_.samples[sample].ticks += ticks;
  data_.samples[sample].weight += weight;
  if (time && ticks == 1) data_.timeline.push_back({sample, *time, weight});
  data_.stats.samples += ticks;
  data_.stats.sampled_time += weight;
}

}  // namespace tickwalk::internal
