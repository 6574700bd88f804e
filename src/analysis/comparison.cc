#include "analysis/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/call_tree.h"
#include "analysis/values.h"
#include "base/guarded_call.h"
#include "model/heap_values.h"
#include "model/text.h"

namespace tickwalk::internal {

// A folded file counts ticks, so one unit of it is taken for one tick.
double WeightOfTick(const ProfileData& data) {
  if (ShowsHeap(data) && data.quantity.unit == "bytes")
    return static_cast<double>(data.heap.interval - 1);
  // A sample of small blocks stands for many, and their mean size tells how
  // many.
  if (ShowsHeap(data)) {
    const std::vector<Weight> bytes = WeightsOf(
        data, data.quantity.type == kAllocObjects ? kAllocSpace : kInuseSpace);
    return static_cast<double>(data.heap.interval - 1) *
           static_cast<double>(data.total_weight) /
           std::accumulate(bytes.begin(), bytes.end(), 1.0);
  }
  return data.stats.samples != 0 ? static_cast<double>(data.total_weight) /
                                       static_cast<double>(data.stats.samples)
                                 : static_cast<double>(data.quantity.scale);
}

Status Comparison::Check(const ProfileData& data, const ProfileData& base) {
  if (base.quantity.unit != data.quantity.unit) {
    return Refusal(fmt::format(
        "one profile is in {} and the other in {}; convert both to .folded",
        UnitOf(data.quantity), UnitOf(base.quantity)));
  }
  if (base.quantity.type == data.quantity.type) return {};
  return Refusal(Printable(
      fmt::format("profiles of different kinds cannot be compared: one has {}, "
                  "and the base has {}",
                  data.quantity.type, base.quantity.type)));
}

Comparison::Comparison(const ProfileData& now, const ProfileData& earlier,
                       double base_factor)
    : data(now), base(earlier) {
  const auto scaled = [base_factor](Weight weight) {
    return Nanos(std::llround(
        std::min(base_factor * static_cast<double>(weight), 4e18)));
  };
  // Ticks fall on a function at random, so the variance of their number is that
  // number.
  const auto is_noise = [&](Nanos weight, Nanos base_weight) {
    const auto own = static_cast<double>(weight.count());
    const auto other = static_cast<double>(base_weight.count());
    return std::abs(own - other) <=
           2 * std::sqrt(own * WeightOfTick(data) +
                         other * base_factor * WeightOfTick(base));
  };
  base_total = scaled(base.total_weight).count();
  is_within_noise = is_noise(Nanos(data.total_weight), Nanos(base_total));

  std::map<std::string, FunctionChange> by_name;
  for (const bool is_base : {false, true}) {
    NamedStacks stacks(is_base ? base : data);
    const std::vector<SelfAndTotal> weights =
        WeighFunctions(is_base ? base : data, stacks);
    for (size_t i = 0; i < weights.size(); ++i) {
      if (weights[i].total == 0) continue;
      FunctionChange& change = by_name[stacks.names()[i].text];
      if (is_base) {
        change.base_self += scaled(weights[i].self);
        change.base_total += scaled(weights[i].total);
      } else {
        change.self += Nanos(weights[i].self);
        change.total += Nanos(weights[i].total);
      }
    }
  }
  for (auto& [name, change] : by_name) {
    change.function = name;
    change.is_within_noise = is_noise(change.self, change.base_self);
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(
      changes, std::greater(), [](const FunctionChange& c) {
        return std::pair(std::chrono::abs(c.self - c.base_self),
                         std::chrono::abs(c.total - c.base_total));
      });
}

}  // namespace tickwalk::internal
