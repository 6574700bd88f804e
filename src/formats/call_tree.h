#ifndef TICKWALK_FORMATS_CALL_TREE_H_
#define TICKWALK_FORMATS_CALL_TREE_H_

#include <cstdint>
#include <vector>

#include "formats/named_stacks.h"

namespace tickwalk::internal {

// A profile's weight by function name: merged from the outermost frame inward,
// and in all.
struct CallTree {
  struct Weights {
    Nanos self{};
    Nanos total{};
  };
  struct Node : Weights {
    uint32_t name = 0;
    std::vector<uint32_t> children;  // Heaviest first.
  };

  CallTree(const ProfileData& data, NamedStacks& stacks);

  std::vector<Node> nodes;  // The first is a nameless root.
  // By name. A recursive function counts once for each sample.
  std::vector<Weights> functions;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_CALL_TREE_H_
