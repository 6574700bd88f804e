#include "analysis/named_stacks.h"
#include "analysis/timeline.h"
#include "analysis/values.h"
#include "formats/json_formats.h"
#include "formats/json_writer.h"

namespace tickwalk::internal {
namespace {

void WriteThread(JsonWriter& json, const ProfileData& data, NamedStacks& stacks,
                 const std::string& title,
                 const std::vector<TimedSample>& samples,
                 const ByteSink& sink) {
  const ProfileData::Quantity& quantity = data.quantity;
  const auto write_weight = [&](Weight weight) {
    quantity.scale == 1 ? json.Value(weight) : json.Value(Amount(data, weight));
  };
  json.Key("type").Value("sampled");
  json.Key("name").Value(title);
  json.Key("unit").Value(
      quantity.is_time() || quantity.unit == "bytes" ? quantity.unit : "none");
  json.Key("samples").Array([&] {
    for (const TimedSample& sample : samples) {
      json.Value(stacks.Expand(sample.stack));
      PassOnIfLarge(json.text(), sink);
    }
  });
  Weight total = 0;
  json.Key("weights").Array([&] {
    for (const TimedSample& sample : samples) {
      write_weight(sample.weight);
      total += sample.weight;
    }
  });
  json.Key("startValue").Value(0);
  json.Key("endValue");
  write_weight(total);
}

}  // namespace

void WriteSpeedscope(const ProfileData& data, const ByteSink& sink) {
  NamedStacks stacks(data);
  std::string out;
  JsonWriter json(out);
  json.Object([&] {
    json.Key("$schema").Value(
        "https://www.speedscope.app/file-format-schema.json");
    json.Key("exporter").Value("tickwalk");
    json.Key("shared").Object([&] {
      json.Key("frames").Array([&] {
        for (const NamedStacks::Name& name : stacks.names()) {
          json.Object([&] {
            json.Key("name").Value(name.text);
            json.Key("file").Value(name.file);
          });
        }
      });
    });
    json.Key("profiles").Array([&] {
      for (const auto& thread : InTimeOrderByThread(data))
        json.Object([&] {
          WriteThread(json, data, stacks, thread.first, thread.second, sink);
        });
    });
  });
  sink(out);
}

}  // namespace tickwalk::internal
