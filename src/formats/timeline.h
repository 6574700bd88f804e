#ifndef TICKWALK_FORMATS_TIMELINE_H_
#define TICKWALK_FORMATS_TIMELINE_H_

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/named_stacks.h"
#include "profile/profile_data.h"

namespace tickwalk::internal {

struct TimedSample : ProfileData::Sample {
  std::optional<Nanos> time;
};

// Each tick that has a time, in order, and then all that is left of each
// sample.
inline std::vector<TimedSample> InTimeOrder(const ProfileData& data) {
  std::vector<ProfileData::Sample> rest = data.samples;
  std::vector<TimedSample> all;
  for (const ProfileData::Tick& tick : data.timeline) {
    ProfileData::Sample& sample = rest[tick.sample];
    all.push_back({{sample.stack, sample.context, 1, tick.weight}, tick.time});
    --sample.ticks;
    sample.weight -= tick.weight;
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const TimedSample& a, const TimedSample& b) {
                     return a.time < b.time;
                   });
  for (const ProfileData::Sample& sample : rest) {
    if (sample.ticks != 0 || sample.weight != Nanos())
      all.push_back({sample, std::nullopt});
  }
  return all;
}

// The same, by thread.
inline std::map<std::string, std::vector<TimedSample>> InTimeOrderByThread(
    const ProfileData& data) {
  std::map<std::string, std::vector<TimedSample>> threads;
  std::vector<std::vector<TimedSample>*> of_context;
  for (const ProfileData::Context& context : data.contexts)
    of_context.push_back(&threads[ThreadTitle(context)]);
  for (const TimedSample& sample : InTimeOrder(data))
    of_context[sample.context]->push_back(sample);
  std::erase_if(threads,
                [](const auto& thread) { return thread.second.empty(); });
  return threads;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_TIMELINE_H_
