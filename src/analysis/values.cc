#include "analysis/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/guarded_call.h"
#include "model/profile_editor.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

// Each tick keeps its share of its sample.
void RescaleTimeline(ProfileData& data, std::vector<Weight> new_weights) {
  // Ticks that all weighed nothing could not share out the old value again.
  std::erase_if(data.timeline, [&](const ProfileData::Tick& tick) {
    return new_weights[tick.sample] == 0 && tick.weight != 0;
  });
  std::vector<ProfileData::Sample> rest = data.samples;
  for (ProfileData::Tick& tick : data.timeline) {
    Weight& old_rest = rest[tick.sample].weight;
    Weight& new_rest = new_weights[tick.sample];
    const Weight weight =
        std::min(ShareOf(new_rest, tick.weight, old_rest), new_rest);
    old_rest -= std::exchange(tick.weight, weight);
    new_rest -= weight;
  }
}

}  // namespace

std::vector<ProfileData::Quantity> ListValues(const ProfileData& data) {
  std::vector<ProfileData::Quantity> all;
  all.reserve(data.other_values.size() + 2);
  for (const ProfileData::OtherValue& value : data.other_values)
    all.push_back(value.quantity);
  all.insert(all.begin() + static_cast<std::ptrdiff_t>(data.values_before),
             data.quantity);
  if ((data.has_loss_counts || data.stats.samples != 0) &&
      std::ranges::count(all, ProfileData::Quantity::kTicksType,
                         &ProfileData::Quantity::type) == 0)
    all.insert(all.begin(), {ProfileData::Quantity::kTicksType, "count"});
  return all;
}

bool HasValue(const ProfileData& data, std::string_view name) {
  return std::ranges::count(ListValues(data), name,
                            &ProfileData::Quantity::type) != 0;
}

std::string NameValues(const ProfileData& data) {
  std::string names;
  for (const ProfileData::Quantity& value : ListValues(data))
    names += (names.empty() ? "" : ", ") + Printable(value.type);
  return names;
}

Status ShowValue(ProfileData& data, const std::string& name) {
  if (name == data.quantity.type) return {};
  const std::vector<ProfileData::Quantity> listed = ListValues(data);
  const auto position =
      std::ranges::find(listed, name, &ProfileData::Quantity::type) -
      listed.begin();
  if (position == std::ssize(listed))
    return Refusal(fmt::format("it has no value '{}'. Use one of: {}",
                               Printable(name), NameValues(data)));

  // Line all the values up as they are listed, and take the wanted one out.
  std::vector<ProfileData::OtherValue>& values = data.other_values;
  ProfileData::OtherValue shown = {data.quantity, {}};
  ProfileData::OtherValue ticks = {listed[0], {}};
  for (const ProfileData::Sample& sample : data.samples) {
    shown.weights.push_back(sample.weight);
    ticks.weights.push_back(static_cast<Weight>(sample.ticks));
  }
  values.insert(
      values.begin() + static_cast<std::ptrdiff_t>(data.values_before),
      std::move(shown));
  const bool lists_ticks = listed.size() > values.size();
  const bool shows_ticks = lists_ticks && position == 0;
  const auto index = lists_ticks && !shows_ticks ? position - 1 : position;
  if (shows_ticks) values.insert(values.begin(), std::move(ticks));
  shown = std::move(values[static_cast<size_t>(index)]);
  values.erase(values.begin() + index);
  data.values_before = static_cast<size_t>(index);

  if (const auto negative = std::ranges::count_if(
          shown.weights, [](Weight weight) { return weight < 0; }))
    data.warnings.push_back(
        ExplainNegativeValues(static_cast<uint64_t>(negative)));
  for (Weight& weight : shown.weights) weight = std::max<Weight>(weight, 0);
  RescaleTimeline(data, shown.weights);
  if (shows_ticks) {
    for (ProfileData::Tick& tick : data.timeline) tick.weight = tick.count;
  }
  for (size_t i = 0; i < data.samples.size(); ++i)
    data.samples[i].weight = shown.weights[i];
  data.quantity = shown.quantity;
  if (!data.quantity.is_time()) data.period = 0;
  if (!data.quantity.is_thread_time()) {
    data.has_loss_counts = false;
    data.stats.missed_time = {};
  }
  RecountStats(data);
  return {};
}

std::vector<Weight> WeightsOf(const ProfileData& data, std::string_view name) {
  for (const ProfileData::OtherValue& value : data.other_values) {
    if (value.quantity.type == name) return value.weights;
  }
  std::vector<Weight> weights(data.samples.size());
  if (data.quantity.type == name)
    std::ranges::transform(data.samples, weights.begin(),
                           &ProfileData::Sample::weight);
  return weights;
}

std::string ExplainNegativeValues(uint64_t samples) {
  return fmt::format(
      "{} samples have negative values and are left out, so only what grew is "
      "shown. To compare, use `tickwalk report NEW --base OLD`",
      samples);
}

double Amount(const ProfileData::Quantity& quantity, Weight weight) {
  return quantity.is_time() ? Seconds(weight)
                            : static_cast<double>(weight) /
                                  static_cast<double>(quantity.scale);
}

std::string UnitOf(const ProfileData::Quantity& quantity) {
  return quantity.is_time() ? "seconds" : Printable(quantity.unit);
}

int AmountDecimals(const ProfileData& data) {
  return data.quantity.is_time()
             ? 3
             : static_cast<int>(std::lround(std::log10(data.quantity.scale)));
}

Weight EstimatedWeight(const ProfileData& data) {
  Weight sum = 0;
  for (const ProfileData::Sample& sample : data.samples) {
    if (data.contexts[sample.context].is_estimated) sum += sample.weight;
  }
  return sum;
}

}  // namespace tickwalk::internal
