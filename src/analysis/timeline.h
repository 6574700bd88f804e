// Samples in the order, and in the number, that a viewer can take.
#ifndef TICKWALK_ANALYSIS_TIMELINE_H_
#define TICKWALK_ANALYSIS_TIMELINE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

struct TimedSample : ProfileData::Sample {
  std::optional<Nanos> time;
  uint32_t index = 0;  // Of the sample that it is a part of.
  Holder holder = {};
};

// Each tick that has a time, in order, and then all that is left of each
// sample. With `keeps_empty` that may be nothing, for a sample that has no
// weight.
std::vector<TimedSample> InTimeOrder(
    const std::vector<ProfileData::Sample>& samples,
    const std::vector<ProfileData::Tick>& timeline, bool keeps_empty = false);
inline std::vector<TimedSample> InTimeOrder(const ProfileData& data) {
  return InTimeOrder(data.samples, data.timeline);
}

// The same, under each thread's title.
using SamplesByThread = std::map<std::string, std::vector<TimedSample>>;
SamplesByThread InTimeOrderByThread(const ProfileData& data);

// Leaves light samples out, so that the stacks of the rest cost about `budget`
// in all. It is what a lower sampling rate would give: heavy samples stay as
// they are, and of each run of light ones, one is drawn by weight and stands
// for the run. Each thread's total stays exact. Returns a sentence that says
// so, which is empty if everything fitted.
std::string ThinOut(SamplesByThread& threads, double budget,
                    const std::function<double(uint32_t stack)>& cost_of);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_TIMELINE_H_
