#include "formats/call_tree.h"

#include <algorithm>
#include <unordered_map>

namespace tickwalk::internal {

CallTree::CallTree(const ProfileData& data, NamedStacks& stacks)
    : nodes(1), functions(stacks.names().size()) {
  std::unordered_map<uint64_t, uint32_t> edges;  // By parent and name.
  std::vector<const ProfileData::Sample*> last_counted(functions.size());
  for (const ProfileData::Sample& sample : data.samples) {
    uint32_t node = 0;
    nodes[0].total += sample.weight;
    for (const uint32_t name : stacks.Expand(sample.stack)) {
      const auto [edge, is_new] = edges.try_emplace(
          uint64_t{node} << 32 | name, static_cast<uint32_t>(nodes.size()));
      if (is_new) {
        nodes[node].children.push_back(edge->second);
        nodes.emplace_back().name = name;
      }
      node = edge->second;
      nodes[node].total += sample.weight;
      if (std::exchange(last_counted[name], &sample) != &sample)
        functions[name].total += sample.weight;
    }
    nodes[node].self += sample.weight;
    functions[nodes[node].name].self += sample.weight;
  }
  for (Node& node : nodes) {
    std::sort(node.children.begin(), node.children.end(),
              [&](uint32_t a, uint32_t b) {
                if (nodes[a].total != nodes[b].total)
                  return nodes[a].total > nodes[b].total;
                return stacks.names()[nodes[a].name].text <
                       stacks.names()[nodes[b].name].text;
              });
  }
}

}  // namespace tickwalk::internal
