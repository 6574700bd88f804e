#include "views/text_views.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/call_tree.h"
#include "analysis/short_name.h"
#include "views/heap_report.h"
#include "views/summary.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxRows = 30;

// A map's entries, largest `rank` first.
template <typename Map, typename Rank>
auto TopRows(const Map& map, Rank rank) {
  std::vector<std::pair<typename Map::key_type, typename Map::mapped_type>>
      rows(map.begin(), map.end());
  std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) {
    return rank(a.second) > rank(b.second);
  });
  rows.resize(std::min(rows.size(), kMaxRows));
  return rows;
}

}  // namespace

std::string WriteComparison(const Comparison& comparison, bool is_full) {
  const ProfileData& data = comparison.data;
  std::string out = fmt::format(
      "Base: {}\nNow:  {}\n", fmt::join(Summarize(comparison.base), "\n      "),
      fmt::join(Summarize(data), "\n      "));
  if (const std::string growth = WriteHeapGrowth(
          data, comparison.base, is_full ? SIZE_MAX : kMaxRows / 3);
      !growth.empty())
    out += growth + '\n';
  const int digits = AmountDecimals(data);
  const auto amount = [&](Nanos weight) {
    return Amount(data, weight.count());
  };
  out += fmt::format(
      "Total: {1:.{0}f} now, and {2:.{0}f} in the base: {3:+.1f}%{4}\n", digits,
      Amount(data, data.total_weight), Amount(data, comparison.base_total),
      Percent(data.total_weight - comparison.base_total, comparison.base_total),
      comparison.is_within_noise ? ", within sampling noise" : "");
  out += fmt::format(
      "\nLargest changes, in {}\n   self now       base     change  total "
      "change  function\n",
      UnitOf(data.quantity));
  size_t rows = 0;
  for (const FunctionChange& change : comparison.changes) {
    if ((change.self == change.base_self &&
         change.total == change.base_total) ||
        (++rows > kMaxRows && !is_full))
      break;
    out += fmt::format(
        "{1:11.{0}f} {2:10.{0}f} {3:+10.{0}f} {4:+13.{0}f}  {5}{6}\n", digits,
        amount(change.self), amount(change.base_self),
        amount(change.self - change.base_self),
        amount(change.total - change.base_total),
        is_full ? change.function : ShortenName(change.function),
        change.is_within_noise && change.self != change.base_self
            ? "  (within noise)"
            : "");
  }
  return out;
}

std::map<std::pair<uint32_t, uint32_t>, SelfAndTotal> WeighLines(
    const ProfileData& data, const NameFilter& is_wanted) {
  std::vector<bool> wanted;
  for (const ProfileData::Function& function : data.functions)
    wanted.push_back(is_wanted(function.name));
  std::map<std::pair<uint32_t, uint32_t>, SelfAndTotal> lines;
  for (const ProfileData::Sample& sample : data.samples) {
    std::set<std::pair<uint32_t, uint32_t>> counted;
    bool is_innermost = true;
    for (const uint32_t location : data.stacks[sample.stack]) {
      for (const ProfileData::Line& line : data.locations[location].lines) {
        const bool is_self = std::exchange(is_innermost, false);
        if (!wanted[line.function] ||
            !counted.emplace(line.function, line.number).second)
          continue;
        SelfAndTotal& weights = lines[{line.function, line.number}];
        weights.total += sample.weight;
        if (is_self) weights.self += sample.weight;
      }
    }
  }
  return lines;
}

std::string WriteHotLines(const ProfileData& data,
                          const NameFilter& is_wanted) {
  const auto lines = WeighLines(data, is_wanted);
  std::string out = fmt::format("{}\n\nHot lines\n   total    self  line\n",
                                fmt::join(Summarize(data), "\n"));
  // A map, so equal weights stay in text order.
  std::map<std::string, SelfAndTotal> rows;
  for (const auto& [line, weights] : lines) {
    const ProfileData::Function& function = data.functions[line.first];
    const std::string place =
        line.second != 0 ? fmt::format("{}:{}", function.file, line.second)
                         : "(no line)";
    rows[Printable(fmt::format("{}  in {}", place, function.name))] = weights;
  }
  const int64_t whole = data.total_weight;
  for (const auto& [text, weights] :
       TopRows(rows, [](const SelfAndTotal& w) { return w.total; })) {
    out += fmt::format("{:7.1f}% {:6.1f}%  {}\n", Percent(weights.total, whole),
                       Percent(weights.self, whole), text);
  }
  return out;
}

}  // namespace tickwalk::internal
