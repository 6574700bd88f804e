#include "formats/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "formats/named_stacks.h"
#include "formats/summary.h"

namespace tickwalk::internal {

std::string WriteFolded(const ProfileData& data) {
  NamedStacks stacks(data);
  std::vector<std::string> names;
  for (const NamedStacks::Name& name : stacks.names()) {
    std::string& text = names.emplace_back(name.text);
    std::replace(text.begin(), text.end(), ';', ':');
  }
  constexpr uint64_t kMaxSize = uint64_t{4} << 30;
  uint64_t size = 0;
  for (const ProfileData::Sample& sample : data.samples) {
    for (const uint32_t name : stacks.Expand(sample.stack))
      size += names[name].size() + 1;
    if (size > kMaxSize)
      throw std::length_error(
          "as folded text it would take more than the limit of 4 GiB");
  }
  std::map<std::string, Weight> weights;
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
  const Weight period =
      data.quantity.is_time() ? std::max<Weight>(data.period, 1) : 1;
  Weight sum = period / 2;
  for (const auto& [line, weight] : weights) {
    const Weight count = (sum + weight) / period - sum / period;
    sum += weight;
    if (count == 0) continue;
    const Weight scale = data.quantity.scale;
    out += count % scale == 0
               ? fmt::format("{} {}\n", line, count / scale)
               : fmt::format("{} {}\n", line, Amount(data, count));
  }
  return out;
}

}  // namespace tickwalk::internal
