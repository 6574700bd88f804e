#include "model/profile_editor.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

template <typename T>
void MakeRoomForOne(std::vector<T>& items) {
  if (items.size() == items.capacity()) items.reserve(2 * items.size() + 1);
}

}  // namespace

ProfileEditor::ProfileEditor(ProfileData& data) : data_(data) {
  for (uint32_t id = 0; id < data.functions.size(); ++id) {
    const ProfileData::Function& function = data.functions[id];
    functions_.try_emplace({function.name, function.file, function.origin}, id);
  }
}

uint32_t ProfileEditor::FunctionOf(const ProfileData::Function& function) {
  return FindOrAppend(functions_,
                      std::tuple(function.name, function.file, function.origin),
                      data_.functions, function);
}

std::vector<ProfileData::Line> ProfileEditor::LinesOf(
    const std::vector<SourceFrame>& frames, ProfileData::Origin origin) {
  std::vector<ProfileData::Line> lines;
  lines.reserve(frames.size());
  for (const SourceFrame& frame : frames)
    lines.push_back(
        {FunctionOf({frame.function, frame.file, origin}), frame.line});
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
                                  Weight weight) {
  MakeRoomForOne(data_.samples);
  const uint32_t key[] = {data_.stacks.Intern(stack), context};
  const uint32_t index = samples_.Intern(key);
  // Nothing after this line can throw.
  if (index == data_.samples.size()) data_.samples.push_back({key[0], key[1]});
  data_.samples[index].ticks += ticks;
  data_.samples[index].weight += weight;
  data_.total_weight += weight;
  return index;
}

bool ProfileEditor::AddSample(SequenceTable::Sequence stack,
                              const ProfileData::Context& context,
                              uint64_t ticks, Weight weight,
                              std::optional<Nanos> time) {
  if (time) MakeRoomForOne(data_.timeline);
  const size_t count = data_.samples.size();
  const uint32_t index = AddWeight(stack, ContextOf(context), ticks, weight);
  if (time)
    data_.timeline.push_back(
        {index, static_cast<uint32_t>(ticks), *time, weight});
  return index == count;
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
