#ifndef TICKWALK_ANALYSIS_GROUPS_H_
#define TICKWALK_ANALYSIS_GROUPS_H_

#include <string>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

struct Group {
  std::string title;  // Printable.
  Weight weight = 0;
  bool is_rest = false;  // It has the samples that are in no other group.
};

// The last two go by the innermost frame.
inline constexpr char kGroupings[] =
    "thread, process, program, state, vm_state, labels, label:KEY, module or "
    "file";
bool IsGrouping(const std::string& by);
// The heaviest first. Samples that have no such thing are in no group.
std::vector<Group> GroupSamples(const ProfileData& data, const std::string& by);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_GROUPS_H_
