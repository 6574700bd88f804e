#ifndef TICKWALK_ANALYSIS_FILTER_H_
#define TICKWALK_ANALYSIS_FILTER_H_

#include <functional>
#include <optional>
#include <string>

#include "model/profile_data.h"

namespace tickwalk::internal {

using NameFilter = std::function<bool(const std::string&)>;

// Keeps what `is_wanted` accepts. It is asked about each tick that has a time,
// and then, with no time, about all that is left of each sample.
using SampleFilter =
    std::function<bool(const ProfileData::Sample&, std::optional<Nanos> time)>;
void KeepSamples(ProfileData& data, const SampleFilter& is_wanted);

// Keeps the samples whose contexts it accepts. Returns whether it accepted any.
bool KeepContexts(
    ProfileData& data,
    const std::function<bool(const ProfileData::Context&)>& is_wanted);

// Keeps the samples whose stacks do, or do not, hold a function that the filter
// accepts. Returns whether any stack held one.
bool KeepStacks(ProfileData& data, const NameFilter& filter, bool if_matching);

// Takes the frames of each module that runs a guest's functions out of the
// stacks that have such functions. Returns whether there was any.
bool HideRuntimeFrames(ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_FILTER_H_
