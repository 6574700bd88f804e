#include <nlohmann/json.hpp>

#include "formats/json_formats.h"
#include "formats/timeline.h"

namespace tickwalk::internal {

std::string WriteSpeedscope(const ProfileData& data) {
  using nlohmann::json;
  NamedStacks stacks(data);
  json frames = json::array();
  for (const NamedStacks::Name& name : stacks.names())
    frames.push_back({{"name", name.text}, {"file", name.file}});
  json profiles = json::array();
  for (const auto& [title, samples] : InTimeOrderByThread(data)) {
    json sample_stacks = json::array();
    std::vector<int64_t> weights;
    int64_t total = 0;
    for (const TimedSample& sample : samples) {
      sample_stacks.push_back(stacks.Expand(sample.stack));
      total += weights.emplace_back(
          data.has_time ? sample.weight.count() : sample.weight / data.period);
    }
    profiles.push_back({{"type", "sampled"},
                        {"name", title},
                        {"unit", data.has_time ? "nanoseconds" : "none"},
                        {"startValue", 0},
                        {"endValue", total},
                        {"samples", std::move(sample_stacks)},
                        {"weights", weights}});
  }
  return json{{"$schema", "https://www.speedscope.app/file-format-schema.json"},
              {"exporter", "tickwalk"},
              {"shared", {{"frames", std::move(frames)}}},
              {"profiles", std::move(profiles)}}
      .dump();
}

}  // namespace tickwalk::internal
