#ifndef TICKWALK_TESTS_SUPPORT_MADE_PROFILE_H_
#define TICKWALK_TESTS_SUPPORT_MADE_PROFILE_H_

#include <string>
#include <vector>

#include "profile/profile_data.h"
#include "profile/symbolize.h"

namespace tickwalk::test {

struct MadeStack {
  std::vector<std::string> names;  // Outermost first.
  internal::Nanos weight;
  std::string thread = "main";
};

// A profile at 1 kHz, with one tick for each stack.
inline Profile MakeProfile(const std::vector<MadeStack>& stacks) {
  internal::ProfileData data;
  internal::FunctionInterner functions(data);
  for (const MadeStack& stack : stacks) {
    std::vector<uint32_t> locations;
    for (const std::string& name : stack.names) {
      locations.insert(locations.begin(),
                       static_cast<uint32_t>(data.locations.size()));
      data.locations.emplace_back().lines = {{functions.Intern(name), 0}};
    }
    data.samples.push_back({data.stacks.Intern(locations),
                            static_cast<uint32_t>(data.contexts.size()), 1,
                            stack.weight});
    internal::ProfileData::Context& context = data.contexts.emplace_back();
    context.thread = stack.thread.size();
    context.thread_name = stack.thread;
    ++data.stats.samples;
    data.stats.sampled_time += stack.weight;
  }
  return internal::ProfileData::Wrap(std::move(data));
}

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_MADE_PROFILE_H_
