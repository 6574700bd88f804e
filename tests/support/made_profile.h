#ifndef TICKWALK_TESTS_SUPPORT_MADE_PROFILE_H_
#define TICKWALK_TESTS_SUPPORT_MADE_PROFILE_H_

#include <string>
#include <vector>

#include "model/profile_data.h"
#include "model/profile_editor.h"

namespace tickwalk::test {

struct MadeStack {
  std::vector<std::string> names;  // Outermost first.
  internal::Nanos weight;
  std::string thread = "main";
};

// A profile at 1 kHz, with one tick for each stack.
inline Profile MakeProfile(const std::vector<MadeStack>& stacks) {
  internal::ProfileData data;
  internal::ProfileEditor editor(data);
  for (const MadeStack& stack : stacks) {
    std::vector<uint32_t> locations;
    for (const std::string& name : stack.names)
      locations.insert(locations.begin(), editor.LocationNamed(name));
    editor.AddSample(locations, {stack.thread.size(), stack.thread}, 1,
                     stack.weight.count());
  }
  RecountStats(data);
  return internal::ProfileData::Wrap(std::move(data));
}

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_MADE_PROFILE_H_
