// A profile's samples can have several values. Every view shows one of them.
#ifndef TICKWALK_ANALYSIS_VALUES_H_
#define TICKWALK_ANALYSIS_VALUES_H_

#include <algorithm>
#include <string>
#include <vector>

#include "model/profile_data.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// In the order of a file's columns. The count of ticks is one, if there is such
// a count.
std::vector<ProfileData::Quantity> ListValues(const ProfileData& data);
bool HasValue(const ProfileData& data, std::string_view name);
// Their names, printable and joined with commas.
std::string NameValues(const ProfileData& data);
// Makes that value the samples' weight. The one that was shown is kept.
Status ShowValue(ProfileData& data, const std::string& name);
// One for each sample, whether or not that value is shown. All are 0 if there
// is no such value.
std::vector<Weight> WeightsOf(const ProfileData& data, std::string_view name);
std::string ExplainNegativeValues(uint64_t samples);  // A warning.

inline double Seconds(Weight nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e9;
}
// A weight in seconds, or in the profile's own unit if that is not time.
double Amount(const ProfileData::Quantity& quantity, Weight weight);
inline double Amount(const ProfileData& data, Weight weight) {
  return Amount(data.quantity, weight);
}
std::string UnitOf(
    const ProfileData::Quantity& quantity);  // Of an Amount. Printable.
int AmountDecimals(const ProfileData& data);

// The weight of the samples that are marked as estimated.
Weight EstimatedWeight(const ProfileData& data);

// The entry with the largest amount, in a map that is not empty.
template <typename Map>
const auto& Heaviest(const Map& amounts) {
  return *std::ranges::max_element(amounts, {}, &Map::value_type::second);
}

template <typename T>
double Percent(T part, T whole) {
  return whole == T{}
             ? 0
             : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_VALUES_H_
