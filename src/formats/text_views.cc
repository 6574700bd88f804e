#include "formats/text_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/call_tree.h"
#include "formats/summary.h"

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

std::string WriteComparison(const ProfileData& data, const ProfileData& base) {
  struct Change {
    double self[2];
    double total[2];
  };
  std::map<std::string, Change> changes;
  std::string out;
  for (const size_t side : {0U, 1U}) {
    const ProfileData& profile = side == 0 ? base : data;
    out += fmt::format("{} {}\n", side == 0 ? "Base:" : "Now: ",
                       fmt::join(Summarize(profile), "\n      "));
    NamedStacks stacks(profile);
    const CallTree tree(profile, stacks);
    for (size_t i = 0; i < stacks.names().size(); ++i) {
      Change& change = changes[stacks.names()[i].text];
      change.self[side] += Amount(profile, tree.functions[i].self);
      change.total[side] += Amount(profile, tree.functions[i].total);
    }
  }
  const int digits = data.has_time ? 3 : 0;
  out += fmt::format(
      "\nLargest changes, in {}\n   self now       base     change  total "
      "change  function\n",
      AmountUnit(data));
  for (const auto& [name, change] : TopRows(changes, [](const Change& c) {
         return std::pair(std::abs(c.self[1] - c.self[0]),
                          std::abs(c.total[1] - c.total[0]));
       })) {
    if (change.self[0] == change.self[1] && change.total[0] == change.total[1])
      break;
    out += fmt::format(
        "{1:11.{0}f} {2:10.{0}f} {3:+10.{0}f} {4:+13.{0}f}  {5}\n", digits,
        change.self[1], change.self[0], change.self[1] - change.self[0],
        change.total[1] - change.total[0], name);
  }
  return out;
}

std::string WriteHotLines(const ProfileData& data,
                          const NameFilter& is_wanted) {
  std::vector<bool> wanted;
  for (const ProfileData::Function& function : data.functions)
    wanted.push_back(is_wanted(function.name));
  std::map<std::pair<uint32_t, uint32_t>, CallTree::Weights>
      lines;  // By function and number.
  for (const ProfileData::Sample& sample : data.samples) {
    std::set<std::pair<uint32_t, uint32_t>> counted;
    bool is_innermost = true;
    for (const uint32_t location : data.stacks[sample.stack]) {
      for (const ProfileData::Line& line : data.locations[location].lines) {
        const bool is_self = std::exchange(is_innermost, false);
        if (!wanted[line.function] ||
            !counted.emplace(line.function, line.number).second)
          continue;
        CallTree::Weights& weights = lines[{line.function, line.number}];
        weights.total += sample.weight;
        if (is_self) weights.self += sample.weight;
      }
    }
  }
  std::string out = fmt::format("{}\n\nHot lines\n   total    self  line\n",
                                fmt::join(Summarize(data), "\n"));
  std::map<std::string, CallTree::Weights>
      rows;  // Which orders equal weights by text.
  for (const auto& [line, weights] : lines) {
    const ProfileData::Function& function = data.functions[line.first];
    const std::string place =
        line.second != 0 ? fmt::format("{}:{}", function.file, line.second)
                         : "(no line)";
    rows[Printable(fmt::format("{}  in {}", place, function.name))] = weights;
  }
  const int64_t whole = data.stats.sampled_time.count();
  for (const auto& [text, weights] :
       TopRows(rows, [](const CallTree::Weights& w) { return w.total; })) {
    out += fmt::format("{:7.1f}% {:6.1f}%  {}\n",
                       Percent(weights.total.count(), whole),
                       Percent(weights.self.count(), whole), text);
  }
  return out;
}

}  // namespace tickwalk::internal
