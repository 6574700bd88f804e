#include "formats/text_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "formats/call_tree.h"
#include "formats/named_stacks.h"
#include "formats/summary.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxGroups = 10;
constexpr size_t kMaxFunctions = 25;
constexpr double kMinTreePercent = 1;

class Report {
 public:
  explicit Report(const ProfileData& data)
      : data_(data), stacks_(data), tree_(data, stacks_) {}

  std::string WriteBrief(size_t functions) && {
    Print("{}\n", fmt::join(Summarize(data_), "\n"));
    if (!data_.samples.empty()) WriteTopFunctions(functions);
    return std::move(out_);
  }

  std::string Write() && {
    Print("{}\n", fmt::join(Summarize(data_), "\n"));
    if (data_.samples.empty()) return std::move(out_);
    WriteContexts();
    WriteTopFunctions(kMaxFunctions);
    Print(
        "\nCall tree, down to {:g}% (+ starts a branch)\n   total    self  "
        "function\n",
        kMinTreePercent);
    WriteBranches(VisibleChildren(tree_.nodes[0]), 0);
    return std::move(out_);
  }

 private:
  template <typename... Arguments>
  void Print(fmt::format_string<Arguments...> format,
             Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_), format,
                   std::forward<Arguments>(arguments)...);
  }
  double Share(Nanos weight) const {
    return Percent(weight.count(), tree_.nodes[0].total.count());
  }

  std::string Shown(Nanos weight) const {
    return fmt::format("{:8.{}f}", Amount(data_, weight),
                       data_.has_time ? 3 : 0);
  }

  // The weight of each group that `add_groups` puts a context in, heaviest
  // first.
  template <typename Grouper>
  void WriteGroups(const char* title, size_t min_groups, Grouper add_groups) {
    std::vector<Nanos> of_context(data_.contexts.size());
    for (const ProfileData::Sample& sample : data_.samples)
      of_context[sample.context] += sample.weight;
    std::map<std::string, Nanos> weights;
    for (size_t i = 0; i < of_context.size(); ++i) {
      if (of_context[i] != Nanos())
        add_groups(data_.contexts[i], [&](const std::string& group) {
          weights[group] += of_context[i];
        });
    }
    if (weights.size() < min_groups) return;
    std::vector<std::pair<std::string, Nanos>> groups(weights.begin(),
                                                      weights.end());
    std::stable_sort(
        groups.begin(), groups.end(),
        [](const auto& a, const auto& b) { return a.second > b.second; });
    Print("\n{}\n   share {:>8}\n", title, AmountUnit(data_));
    for (size_t i = 0; i < std::min(groups.size(), kMaxGroups); ++i) {
      Print("{:7.1f}% {}  {}\n", Share(groups[i].second),
            Shown(groups[i].second), groups[i].first);
    }
    if (groups.size() > kMaxGroups)
      Print("{:19}and {} more\n", "", groups.size() - kMaxGroups);
  }

  void WriteContexts() {
    using Context = ProfileData::Context;
    WriteGroups("Threads", 2, [](const Context& context, auto add) {
      if (context.thread != 0) add(ThreadTitle(context));
    });
    WriteGroups("Runtime states", 1, [](const Context& context, auto add) {
      if (context.state != VmState::kNone)
        add(std::string(NameOf(context.state)));
    });
    WriteGroups("Labels", 1, [](const Context& context, auto add) {
      for (const auto& [key, value] : context.labels)
        add(Printable(key) + "=" + Printable(value));
    });
  }

  void WriteTopFunctions(size_t limit) {
    const std::vector<NamedStacks::Name>& names = stacks_.names();
    std::vector<uint32_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(tree_.functions[b].self, names[a].text) <
             std::tie(tree_.functions[a].self, names[b].text);
    });
    order.resize(std::min(order.size(), limit));
    Print("\nTop functions\n    self   total {:>8}  function\n",
          AmountUnit(data_));
    for (const uint32_t id : order) {
      const CallTree::Weights& weights = tree_.functions[id];
      if (weights.self == Nanos()) break;
      const NamedStacks::Name& name = names[id];
      const bool shows_module =
          !name.module.empty() && !name.text.starts_with(name.module + "+");
      Print("{:7.1f}% {:6.1f}% {}  {}{}\n", Share(weights.self),
            Share(weights.total), Shown(weights.self), name.text,
            shows_module ? "  in " + name.module : "");
    }
  }

  std::span<const uint32_t> VisibleChildren(const CallTree::Node& node) const {
    const auto end = std::partition_point(
        node.children.begin(), node.children.end(), [&](uint32_t child) {
          return Share(tree_.nodes[child].total) >= kMinTreePercent;
        });
    return {node.children.data(),
            static_cast<size_t>(end - node.children.begin())};
  }

  // A chain of lone callees is not indented, so that deep stacks stay narrow.
  // Each branching splits the weight, which bounds the recursion.
  void WriteBranches(std::span<const uint32_t> branches, size_t depth) {
    for (const uint32_t branch : branches) {
      std::span<const uint32_t> next(&branch, 1);
      for (char mark = '+'; next.size() == 1; mark = ' ') {
        const CallTree::Node& node = tree_.nodes[next[0]];
        Print("{:7.1f}% {:6.1f}%  {:{}}{} {}\n", Share(node.total),
              Share(node.self), "", 2 * depth, mark,
              stacks_.names()[node.name].text);
        next = VisibleChildren(node);
      }
      WriteBranches(next, depth + 1);
    }
  }

  const ProfileData& data_;
  NamedStacks stacks_;
  CallTree tree_;
  std::string out_;
};

}  // namespace

std::string WriteBriefReport(const ProfileData& data) {
  constexpr size_t kFunctions = 10;
  return Report(data).WriteBrief(kFunctions);
}

std::string WriteTextReport(const ProfileData& data) {
  return Report(data).Write();
}

}  // namespace tickwalk::internal
