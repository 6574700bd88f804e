#include "formats/call_tree.h"

#include <algorithm>
#include <utility>

namespace tickwalk::internal {
namespace {

// Goes through one sample's frames, outermost first.
struct FrameCursor {
  bool AtEnd() const { return locations.empty(); }
  const ProfileData::Line& line(const ProfileData& data) const {
    return data.locations[locations.back()].lines.rbegin()[lines_passed];
  }
  void Advance(const ProfileData& data) {
    if (++lines_passed < data.locations[locations.back()].lines.size()) return;
    locations = locations.first(locations.size() - 1);
    lines_passed = 0;
  }

  SequenceTable::Sequence locations;
  Weight weight;
  uint32_t lines_passed = 0;
};

}  // namespace

std::vector<SelfAndTotal> WeighFunctions(const ProfileData& data,
                                         NamedStacks& stacks) {
  std::vector<SelfAndTotal> functions(stacks.names().size());
  std::vector<const ProfileData::Sample*> last_counted(functions.size());
  for (const ProfileData::Sample& sample : data.samples) {
    const std::vector<uint32_t>& names = stacks.Expand(sample.stack);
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
  std::vector<std::vector<FrameCursor>> passing(1);
  for (const ProfileData::Sample& sample : data.samples)
    passing[0].push_back({data.stacks[sample.stack], sample.weight});
  struct Callee {
    Weight weight = 0;
    uint32_t node = 0;
  };
  std::vector<Callee> callees(stacks.names().size());
  for (uint32_t parent = 0; parent < nodes.size(); ++parent) {
    std::vector<FrameCursor> cursors = std::move(passing[parent]);
    const auto name_at = [&](const FrameCursor& cursor) {
      return stacks.NameOf(cursor.line(data).function);
    };
    for (const FrameCursor& cursor : cursors)
      (cursor.AtEnd() ? nodes[parent].self : callees[name_at(cursor)].weight) +=
          cursor.weight;
    std::erase_if(cursors,
                  [](const FrameCursor& cursor) { return cursor.AtEnd(); });
    for (FrameCursor cursor : cursors) {
      const uint32_t name = name_at(cursor);
      Callee& callee = callees[name];
      if (callee.weight < min_weight) continue;
      if (callee.node == 0) {
        callee.node = static_cast<uint32_t>(nodes.size());
        nodes[parent].children.push_back(callee.node);
        nodes.push_back({{0, callee.weight}, name, {}});
        passing.emplace_back();
      }
      cursor.Advance(data);
      passing[callee.node].push_back(cursor);
    }
    for (const FrameCursor& cursor : cursors) callees[name_at(cursor)] = {};
    std::vector<uint32_t>& children = nodes[parent].children;
    std::sort(children.begin(), children.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(nodes[b].total, nodes[a].name) <
             std::tie(nodes[a].total, nodes[b].name);
    });
  }
  return nodes;
}

}  // namespace tickwalk::internal
