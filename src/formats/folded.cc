#include "formats/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "formats/named_stacks.h"

namespace tickwalk::internal {

std::string WriteFolded(const ProfileData& data) {
  NamedStacks stacks(data);
  std::vector<std::string> names;
  for (const NamedStacks::Name& name : stacks.names()) {
    std::string& text = names.emplace_back(name.text);
    std::replace(text.begin(), text.end(), ';', ':');
  }
  std::map<std::string, Nanos> weights;
  for (const ProfileData::Sample& sample : data.samples) {
    std::string line;
    for (const uint32_t name : stacks.Expand(sample.stack))
      line.append(names[name]).push_back(';');
    line.pop_back();
    weights[std::move(line)] += sample.weight;
  }

  // Rounding the running sum keeps the total true where weights are fractions
  // of a period.
  std::string out;
  Nanos sum = data.period / 2;
  for (const auto& [line, weight] : weights) {
    const int64_t count = (sum + weight) / data.period - sum / data.period;
    sum += weight;
    if (count != 0)
      fmt::format_to(std::back_inserter(out), "{} {}\n", line, count);
  }
  return out;
}

}  // namespace tickwalk::internal
