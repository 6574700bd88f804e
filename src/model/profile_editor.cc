#include "model/profile_editor.h"

#include <algorithm>

namespace tickwalk::internal {

namespace {

uint64_t HashOf(const ProfileData::Function& function) {
  const std::hash<std::string> hash;
  return MixHash(hash(function.name), MixHash(0, hash(function.file)));
}

}  // namespace

ProfileEditor::ProfileEditor(ProfileData& data) : data_(data) {
  for (uint32_t id = 0; id < data.functions.size(); ++id)
    functions_.emplace(HashOf(data.functions[id]), id);
}

uint32_t ProfileEditor::FunctionOf(const ProfileData::Function& function) {
  const uint64_t hash = HashOf(function);
  for (auto [known, end] = functions_.equal_range(hash); known != end;
       ++known) {
    if (data_.functions[known->second] == function) return known->second;
  }
  data_.functions.push_back(function);
  return functions_
      .emplace(hash, static_cast<uint32_t>(data_.functions.size() - 1))
      ->second;
}

std::vector<ProfileData::Line> ProfileEditor::LinesOf(
    const std::vector<SourceFrame>& frames, ProfileData::Origin origin) {
  std::vector<ProfileData::Line> lines;
  lines.reserve(frames.size());
  for (const SourceFrame& frame : frames)
    lines.push_back(
        {FunctionOf({frame.function, frame.file, origin, frame.start_line}),
         frame.line});
  return lines;
}

uint32_t ProfileEditor::LocationOf(const std::vector<SourceFrame>& frames,
                                   ProfileData::Origin origin) {
  const ProfileData::Location location = {.lines = LinesOf(frames, origin)};
  std::vector<uint32_t> key;
  for (const ProfileData::Line& line : location.lines)
    key.insert(key.end(), {line.function, line.number});
  return FindOrAppend(locations_by_lines_, key, data_.locations, location);
}

uint32_t ProfileEditor::LocationNamed(std::string_view name) {
  if (const auto found = locations_by_name_.find(name);
      found != locations_by_name_.end())
    return found->second;
  const std::string text(name);
  return FindOrAppend(locations_by_name_, text, data_.locations,
                      {.lines = LinesOf({{text, {}}})});
}

uint32_t ProfileEditor::AddWeight(SequenceTable::Sequence stack,
                                  uint32_t context, uint64_t ticks,
                                  Weight weight, std::optional<Nanos> time) {
  constexpr uint32_t kNone = UINT32_MAX;
  if (time && data_.timeline.size() == data_.timeline.capacity())
    data_.timeline.reserve(2 * data_.timeline.size() + 1);
  const ProfileData::Sample sample = {data_.stacks.Intern(stack), context};
  first_samples_.resize(data_.stacks.size(), kNone);
  uint32_t& first = first_samples_[sample.stack];
  if (first == kNone) {
    data_.samples.push_back(sample);
    first = static_cast<uint32_t>(data_.samples.size() - 1);
  }
  const uint32_t index =
      data_.samples[first].context == context
          ? first
          : FindOrAppend(later_samples_, uint64_t{sample.stack} << 32 | context,
                         data_.samples, sample);
  // Nothing after this line can throw.
  data_.samples[index].ticks += ticks;
  data_.samples[index].weight += weight;
  data_.total_weight += weight;
  if (time)
    data_.timeline.push_back(
        {index, static_cast<uint32_t>(ticks), *time, weight});
  return index;
}

void RecountStats(ProfileData& data) noexcept {
  ProfileStats& stats = data.stats;
  stats.samples = stats.lost_samples = stats.spoiled_samples =
      stats.truncated_samples = 0;
  data.total_weight = 0;
  Weight unsampled = 0;
  for (const ProfileData::Sample& sample : data.samples) {
    stats.samples += sample.ticks;
    data.total_weight += sample.weight;
    const auto& outermost =
        data.locations[data.stacks[sample.stack].back()].lines;
    if (outermost.empty()) continue;
    const std::string& name = data.functions[outermost.back().function].name;
    if (name == ProfileData::kUnsampledName) unsampled += sample.weight;
    if (name == ProfileData::kLostName) stats.lost_samples += sample.ticks;
    if (name == ProfileData::kSpoiledName)
      stats.spoiled_samples += sample.ticks;
    if (name == ProfileData::kTruncatedName)
      stats.truncated_samples += sample.ticks;
  }
  stats.guessed_samples = std::min(stats.guessed_samples, stats.samples);
  stats.sampled_time =
      Nanos(data.quantity.is_time() ? data.total_weight - unsampled : 0);
}

}  // namespace tickwalk::internal
