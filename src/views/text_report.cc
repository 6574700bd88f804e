#include "views/text_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "analysis/blame.h"
#include "analysis/call_tree.h"
#include "analysis/groups.h"
#include "analysis/named_stacks.h"
#include "analysis/short_name.h"
#include "views/heap_report.h"
#include "views/summary.h"
#include "views/wait_report.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxGroups = 5;
constexpr size_t kMaxHeapRows = 8;
constexpr size_t kMaxFunctions = 20;
constexpr size_t kMaxTreeLines = 45;
constexpr size_t kMaxWidth = 110;  // Of a name or title.
constexpr size_t kMaxTreeBytes = size_t{16} << 20;

bool IsAboutALock(std::string_view label) {
  const std::string_view key = label.substr(0, label.find('='));
  return key == ProfileData::kLockLabel || key == ProfileData::kHolderLabel;
}

class Report {
 public:
  explicit Report(const ProfileData& data, bool is_full = false)
      : data_(data),
        is_full_(is_full),
        stacks_(data),
        functions_(WeighFunctions(data, stacks_)) {}

  std::string WriteBrief(size_t functions) && {
    Print("{}\n", fmt::join(Summarize(data_), "\n"));
    out_ += WriteHeap(data_, 3);
    if (!data_.samples.empty()) WriteTopFunctions(functions);
    out_ += WriteWorstLocks(data_);
    return std::move(out_);
  }

  std::string Write() && {
    Print("{}\n", fmt::join(Summarize(data_), "\n"));
    if (data_.samples.empty()) return std::move(out_);
    out_ += WriteCriticalPath(data_, is_full_) +
            WriteHeap(data_, is_full_ ? SIZE_MAX : kMaxHeapRows) +
            WriteWaits(data_, is_full_);
    WriteContexts();
    WriteTopFunctions(is_full_ ? SIZE_MAX : kMaxFunctions);
    WriteTree();
    if (out_.size() > kMaxTreeBytes)
      Print("The rest is left out: the tree is too large.\n");
    return std::move(out_);
  }

  std::string WriteOneGrouping(const std::string& by) && {
    Print("{}\n", fmt::join(Summarize(data_), "\n"));
    WriteGroups("By " + Printable(by), GroupSamples(data_, by));
    return std::move(out_);
  }

 private:
  template <typename... Arguments>
  void Print(fmt::format_string<Arguments...> format,
             Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_), format,
                   std::forward<Arguments>(arguments)...);
  }
  double Share(Weight weight) const {
    return Percent(weight, data_.total_weight);
  }

  std::string Shown(Weight weight) const {
    return fmt::format("{:8.{}f}", Amount(data_, weight),
                       AmountDecimals(data_));
  }

  std::string Fitted(const std::string& text, bool is_function) const {
    if (is_full_) return text;
    std::string fitted = is_function ? ShortenName(text) : text;
    if (fitted.size() <= kMaxWidth) return fitted;
    // Both ends say most. Never cut inside a UTF-8 character.
    size_t head = kMaxWidth / 2;
    size_t tail = fitted.size() - kMaxWidth / 2 + 3;
    while ((fitted[head] & 0xc0) == 0x80) --head;
    while ((fitted[tail] & 0xc0) == 0x80) ++tail;
    return fitted.replace(head, tail - head, "...");
  }

  // Only a table that was asked for by name has a row for the rest.
  void WriteGroups(const std::string& title, const std::string& by,
                   size_t min_groups) {
    std::vector<Group> groups = GroupSamples(data_, by);
    const bool has_locks = by == "labels" && HasValue(data_, kBlockingValue);
    std::erase_if(groups, [&](const Group& group) {
      // Locks have a part of their own.
      return group.is_rest || (has_locks && IsAboutALock(group.title));
    });
    if (groups.size() >= min_groups) WriteGroups(title, groups);
  }

  void WriteGroups(const std::string& title, const std::vector<Group>& groups) {
    const size_t shown =
        is_full_ ? groups.size() : std::min(groups.size(), kMaxGroups);
    Print("\n{}\n   share {:>8}\n", title, UnitOf(data_.quantity));
    for (const Group& group : std::span(groups).first(shown)) {
      Print("{:7.1f}% {}  {}\n", Share(group.weight), Shown(group.weight),
            Fitted(group.title, false));
    }
    if (shown < groups.size())
      Print("{:19}and {} more\n", "", groups.size() - shown);
  }

  void WriteContexts() {
    WriteGroups("Processes", "process", 2);
    WriteGroups("Threads", "thread", 2);
    if (data_.quantity.type == "wall") WriteGroups("Thread states", "state", 1);
    WriteGroups("Runtime states", "vm_state", 1);
    WriteGroups("Labels", "labels", 1);
  }

  // Light calls are left out, from 1% up, until the tree fits.
  void WriteTree() {
    Weight percent = 0;
    for (const Weight least : {0, 1, 2, 3, 5, 10, 20}) {
      if (least == 0 && !is_full_) continue;
      percent = least;
      tree_ =
          BuildCallTree(data_, stacks_,
                        std::max<Weight>(data_.total_weight / 100 * least, 1));
      if (is_full_ || tree_.size() <= kMaxTreeLines) break;
    }
    Print("\nCall tree{} (+ starts a branch)\n   total    self  function\n",
          is_full_ ? "" : fmt::format(", down to {}%", percent));
    WriteBranches(tree_[0].children);
  }

  void WriteTopFunctions(size_t limit) {
    const std::vector<NamedStacks::Name>& names = stacks_.names();
    std::vector<uint32_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(functions_[b].self, names[a].text) <
             std::tie(functions_[a].self, names[b].text);
    });
    order.resize(std::min(order.size(), limit));
    Print("\nTop functions{}\n    self   total {:>8}  function\n",
          data_.heap.interval != 0 ? ", by " + Printable(data_.quantity.type)
                                   : "",
          UnitOf(data_.quantity));
    for (const uint32_t id : order) {
      const SelfAndTotal& weights = functions_[id];
      if (weights.self == 0) break;
      const NamedStacks::Name& name = names[id];
      const bool shows_module =
          !name.module.empty() && !name.text.starts_with(name.module + "+");
      Print("{:7.1f}% {:6.1f}% {}  {}{}\n", Share(weights.self),
            Share(weights.total), Shown(weights.self), Fitted(name.text, true),
            shows_module ? "  in " + name.module : "");
    }
  }

  // A chain of lone callees is not indented, so that deep stacks stay narrow.
  void WriteBranches(std::span<const uint32_t> roots) {
    std::vector<std::pair<uint32_t, size_t>> waiting;  // With their depths.
    const auto add = [&](std::span<const uint32_t> nodes, size_t depth) {
      for (size_t i = nodes.size(); i-- > 0;)
        waiting.emplace_back(nodes[i], depth);
    };
    add(roots, 0);
    while (!waiting.empty() && out_.size() <= kMaxTreeBytes) {
      const auto [first, depth] = waiting.back();
      waiting.pop_back();
      std::vector<uint32_t> chain = {first};
      while (tree_[chain.back()].children.size() == 1)
        chain.push_back(tree_[chain.back()].children[0]);
      WriteChain(chain, depth);
      add(tree_[chain.back()].children, depth + 1);
    }
  }

  // A tree that is still too tall has long chains, whose middles say least.
  void WriteChain(const std::vector<uint32_t>& chain, size_t depth) {
    constexpr size_t kEnd = 4;
    const bool is_cut = !is_full_ && tree_.size() > kMaxTreeLines &&
                        chain.size() > 2 * kEnd + 1;
    for (size_t i = 0; i < chain.size() && out_.size() <= kMaxTreeBytes; ++i) {
      if (is_cut && i == kEnd) {
        Print("{:{}}({} more calls)\n", "", 20 + 2 * depth,
              chain.size() - 2 * kEnd);
        i = chain.size() - kEnd;
      }
      const CallNode& node = tree_[chain[i]];
      Print("{:7.1f}% {:6.1f}%  {:{}}{} {}\n", Share(node.total),
            Share(node.self), "", 2 * depth, i == 0 ? '+' : ' ',
            Fitted(stacks_.names()[node.name].text, true));
    }
  }

  const ProfileData& data_;
  const bool is_full_;
  NamedStacks stacks_;
  std::vector<SelfAndTotal> functions_;
  std::vector<CallNode> tree_;
  std::string out_;
};

}  // namespace

std::string WriteBriefReport(const ProfileData& data) {
  constexpr size_t kFunctions = 10;
  return Report(data).WriteBrief(kFunctions);
}

std::string WriteFullReport(const ProfileData& data) {
  return Report(data, /*is_full=*/true).Write();
}

std::string WriteGroupReport(const ProfileData& data, const std::string& by) {
  return Report(data, /*is_full=*/true).WriteOneGrouping(by);
}

std::string WriteTextReport(const ProfileData& data) {
  return Report(data).Write();
}

}  // namespace tickwalk::internal
