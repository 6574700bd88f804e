#include <nlohmann/json.hpp>
#include <unordered_map>

#include "formats/json_formats.h"
#include "formats/timeline.h"

namespace tickwalk::internal {

std::string WriteCpuProfile(const ProfileData& data) {
  using nlohmann::json;
  NamedStacks stacks(data);
  json nodes = json::array();
  // A node's id is its index plus one.
  const auto add_node = [&nodes](size_t parent, const std::string& name,
                                 const std::string& file) {
    const size_t id = nodes.size() + 1;
    nodes.push_back({{"id", id},
                     {"children", json::array()},
                     {"callFrame",
                      {{"functionName", name},
                       {"url", file},
                       {"scriptId", "0"},
                       {"lineNumber", -1},
                       {"columnNumber", -1}}}});
    if (parent != 0) nodes[parent - 1]["children"].push_back(id);
    return id;
  };
  const size_t root = add_node(0, "(root)", "");

  std::unordered_map<uint64_t, size_t> children;  // By parent and name.
  std::vector<size_t> samples;
  std::vector<int64_t> deltas = {0};  // A sample lasts until the next one.
  Nanos elapsed{};
  for (const auto& [title, ticks] : InTimeOrderByThread(data)) {
    const size_t thread = add_node(root, title, "");
    for (const TimedSample& tick : ticks) {
      size_t node = thread;
      for (const uint32_t name : stacks.Expand(tick.stack)) {
        size_t& child = children[uint64_t{node} << 32 | name];
        if (child == 0)
          child = add_node(node, stacks.names()[name].text,
                           stacks.names()[name].file);
        node = child;
      }
      samples.push_back(node);
      deltas.push_back((elapsed + tick.weight).count() / 1000 -
                       elapsed.count() / 1000);
      elapsed += tick.weight;
    }
  }
  samples.push_back(samples.empty() ? root : samples.back());
  return json{{"nodes", std::move(nodes)},
              {"startTime", 0},
              {"endTime", elapsed.count() / 1000},
              {"samples", samples},
              {"timeDeltas", deltas}}
      .dump();
}

}  // namespace tickwalk::internal
