#ifndef TICKWALK_ANALYSIS_CALL_TREE_H_
#define TICKWALK_ANALYSIS_CALL_TREE_H_

#include <cstdint>
#include <vector>

#include "analysis/named_stacks.h"

namespace tickwalk::internal {

struct SelfAndTotal {
  Weight self = 0;
  Weight total = 0;
};

// Indexed like the names. A recursive function counts once for each sample.
std::vector<SelfAndTotal> WeighFunctions(const ProfileData& data,
                                         NamedStacks& stacks);

struct CallNode : SelfAndTotal {
  uint32_t name = 0;
  std::vector<uint32_t> children;  // Heaviest first.
};

// The stacks merged by name, from the outermost frame inward. The first node is
// a nameless root. Calls lighter than `min_weight` are left out, which keeps
// the work linear however many stacks there are.
std::vector<CallNode> BuildCallTree(const ProfileData& data,
                                    const NamedStacks& stacks,
                                    Weight min_weight);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_CALL_TREE_H_
