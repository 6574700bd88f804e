#include "analysis/filter.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "analysis/own_code.h"
#include "model/profile_editor.h"

namespace tickwalk::internal {

void KeepSamples(ProfileData& data, const SampleFilter& is_wanted) {
  std::vector<ProfileData::Sample> untimed = data.samples;
  std::vector<Weight> old_weights(untimed.size());
  std::ranges::transform(untimed, old_weights.begin(),
                         &ProfileData::Sample::weight);
  std::erase_if(data.timeline, [&](const ProfileData::Tick& tick) {
    ProfileData::Sample& sample = data.samples[tick.sample];
    untimed[tick.sample].ticks -= tick.count;
    untimed[tick.sample].weight -= tick.weight;
    if (is_wanted({sample.stack, sample.context, tick.count, tick.weight},
                  tick.time))
      return false;
    sample.ticks -= tick.count;
    sample.weight -= tick.weight;
    return true;
  });
  std::vector<ProfileData::Sample> kept;
  std::vector<uint32_t> new_index;
  for (ProfileData::Sample sample : data.samples) {
    const size_t index = new_index.size();
    const ProfileData::Sample& rest = untimed[index];
    // Such a sample has an amount only in the other values.
    const bool is_weightless =
        old_weights[index] == 0 && !data.other_values.empty();
    const bool is_rest_wanted =
        (rest.ticks != 0 || rest.weight != 0 || is_weightless) &&
        is_wanted(rest, {});
    if (!is_rest_wanted) {
      sample.ticks -= rest.ticks;
      sample.weight -= rest.weight;
    }
    new_index.push_back(static_cast<uint32_t>(kept.size()));
    if (sample.ticks == 0 && sample.weight == 0 && !is_rest_wanted) continue;
    for (ProfileData::OtherValue& value : data.other_values)
      value.weights[kept.size()] =
          ShareOf(value.weights[index], sample.weight, old_weights[index]);
    kept.push_back(sample);
  }
  for (ProfileData::OtherValue& value : data.other_values)
    value.weights.resize(kept.size());
  data.samples = std::move(kept);
  for (ProfileData::Tick& tick : data.timeline)
    tick.sample = new_index[tick.sample];

  // A stack does not show whether it was guessed, so that share stays as it
  // was.
  ProfileStats& stats = data.stats;
  const double guessed =
      static_cast<double>(stats.guessed_samples) /
      static_cast<double>(std::max<uint64_t>(stats.samples, 1));
  RecountStats(data);
  stats.guessed_samples = static_cast<uint64_t>(
      std::llround(guessed * static_cast<double>(stats.samples)));
}

bool KeepContexts(
    ProfileData& data,
    const std::function<bool(const ProfileData::Context&)>& is_wanted) {
  std::vector<bool> answers(data.contexts.size());
  std::transform(data.contexts.begin(), data.contexts.end(), answers.begin(),
                 is_wanted);
  KeepSamples(data, [&](const ProfileData::Sample& sample,
                        std::optional<Nanos> /*time*/) {
    return answers[sample.context];
  });
  return std::ranges::count(answers, true) != 0;
}

bool KeepStacks(ProfileData& data, const NameFilter& filter, bool if_matching) {
  std::vector<bool> matches;
  for (const ProfileData::Function& function : data.functions)
    matches.push_back(filter(function.name));
  const auto location_matches = [&](uint32_t location) {
    const std::vector<ProfileData::Line>& lines =
        data.locations[location].lines;
    return std::any_of(
        lines.begin(), lines.end(),
        [&](const ProfileData::Line& line) { return matches[line.function]; });
  };
  bool has_matched = false;
  KeepSamples(data, [&](const ProfileData::Sample& sample, auto /*time*/) {
    const SequenceTable::Sequence stack = data.stacks[sample.stack];
    const bool is_match =
        std::any_of(stack.begin(), stack.end(), location_matches);
    has_matched |= is_match;
    return is_match == if_matching;
  });
  return has_matched;
}

bool HideRuntimeFrames(ProfileData& data) {
  const auto is_guest = [&](uint32_t location) {
    return data.IsGuest(data.locations[location]);
  };
  const std::vector<bool> is_runtime = FindRuntimeModules(data);
  const auto is_of_runtime = [&](uint32_t location) {
    const uint32_t mapping = data.locations[location].mapping;
    return mapping != ProfileData::kNoMapping && is_runtime[mapping];
  };
  SequenceTable stacks;
  std::vector<uint32_t> kept;
  for (ProfileData::Sample& sample : data.samples) {
    const SequenceTable::Sequence stack = data.stacks[sample.stack];
    const auto guest = std::ranges::find_if(stack, is_guest);
    // Only the runtime's innermost frames say what kind of wait it is, such as
    // one for a monitor.
    const bool is_wait =
        data.contexts[sample.context].thread_state == ThreadState::kWaiting;
    kept.assign(stack.begin(),
                is_wait || guest == stack.end() ? guest : stack.begin());
    std::remove_copy_if(stack.begin() + std::ssize(kept), stack.end(),
                        std::back_inserter(kept), is_of_runtime);
    sample.stack = stacks.Intern(kept);
  }
  data.stacks = std::move(stacks);
  return std::ranges::count(is_runtime, true) != 0;
}

}  // namespace tickwalk::internal
