#include "analysis/call_tree.h"

#include <algorithm>
#include <utility>

namespace tickwalk::internal {
namespace {

// A sample that is at one node of the tree.
struct Passing {
  NamedStacks::Cursor rest;
  Weight weight;
  uint32_t callee = 0;  // Its name.
};

}  // namespace

std::vector<SelfAndTotal> WeighFunctions(const ProfileData& data,
                                         NamedStacks& stacks) {
  std::vector<SelfAndTotal> functions(stacks.names().size());
  std::vector<const ProfileData::Sample*> last_counted(functions.size());
  for (const ProfileData::Sample& sample : data.samples) {
    const std::span<const uint32_t> names = stacks.Expand(sample.stack);
    for (const uint32_t name : names) {
      if (std::exchange(last_counted[name], &sample) != &sample)
        functions[name].total += sample.weight;
    }
    functions[names.back()].self += sample.weight;
  }
  return functions;
}

std::vector<CallNode> BuildCallTree(const ProfileData& data,
                                    const NamedStacks& stacks,
                                    Weight min_weight) {
  std::vector<CallNode> nodes(1);
  // For each node that has not been split yet, the samples that pass through
  // it.
  std::vector<std::vector<Passing>> passing(1);
  passing[0].reserve(data.samples.size());
  for (const ProfileData::Sample& sample : data.samples)
    passing[0].push_back({{data.stacks[sample.stack]}, sample.weight});
  struct Callee {
    Weight weight = 0;
    uint32_t node = 0;
  };
  std::vector<Callee> callees(stacks.names().size());
  for (uint32_t parent = 0; parent < nodes.size(); ++parent) {
    std::vector<Passing> samples = std::move(passing[parent]);
    std::erase_if(samples, [&](const Passing& sample) {
      if (sample.rest.AtEnd()) nodes[parent].self += sample.weight;
      return sample.rest.AtEnd();
    });
    for (Passing& sample : samples) {
      sample.callee = stacks.TakeName(sample.rest);
      callees[sample.callee].weight += sample.weight;
    }
    for (const Passing& sample : samples) {
      Callee& callee = callees[sample.callee];
      if (callee.weight < min_weight) continue;
      if (callee.node == 0) {
        callee.node = static_cast<uint32_t>(nodes.size());
        nodes[parent].children.push_back(callee.node);
        nodes.push_back({{0, callee.weight}, sample.callee, {}});
        passing.emplace_back();
      }
      passing[callee.node].push_back(sample);
    }
    for (const Passing& sample : samples) callees[sample.callee] = {};
    std::vector<uint32_t>& children = nodes[parent].children;
    std::sort(children.begin(), children.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(nodes[b].total, nodes[a].name) <
             std::tie(nodes[a].total, nodes[b].name);
    });
  }
  return nodes;
}

}  // namespace tickwalk::internal
