#include "views/text_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>

#include "analysis/blame.h"
#include "analysis/call_tree.h"
#include "analysis/groups.h"
#include "analysis/named_stacks.h"
#include "analysis/overview.h"
#include "analysis/short_name.h"
#include "views/heap_report.h"
#include "views/span_report.h"
#include "views/summary.h"
#include "views/wait_report.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxGroups = 5;
constexpr size_t kMaxHeapRows = 8;
constexpr size_t kMaxFunctions = 20;
constexpr size_t kMaxTreeLines = 45;
constexpr size_t kMaxOwnUses = 10;
constexpr size_t kMaxTreeBytes = size_t{16} << 20;

bool IsAboutALock(std::string_view label) {
  const std::string_view key = label.substr(0, label.find('='));
  return key == ProfileData::kLockLabel || key == ProfileData::kHolderLabel;
}

class Report {
 public:
  Report(const ProfileData& data, ReportStyle style)
      : data_(data),
        is_full_(style.is_full),
        keeps_plumbing_(style.keeps_plumbing || style.is_full),
        naming_(style.is_full ? NamedStacks::Naming::kWhole
                              : NamedStacks::Naming::kShort),
        stacks_(data, naming_),
        functions_(WeighFunctions(data, stacks_)) {}

  std::string WriteBrief() && {
    constexpr size_t kRows = 7;
    Print("{}\n", fmt::join(Summarize(data_, keeps_plumbing_), "\n"));
    const bool is_wall = data_.quantity.is_wall();
    if (!is_wall && data_.stats.duration > std::chrono::milliseconds(200) &&
        data_.total_weight < data_.stats.duration.count() / 10)
      Print(
          "Hint: it was mostly off the CPU. `--clock wall` shows where it "
          "waited.\n");
    out_ += WriteHeap(data_, 3);
    if (data_.samples.empty()) return std::move(out_);
    const bool has_own = LookAtOwnCode(kRows);
    if (const size_t programs = CountGroups("program");
        programs > 1 && (!is_wall || CountGroups("process") > programs))
      WriteGroups("Processes", GroupSamples(data_, "process"), 3);
    if (!is_wall || !has_own)
      WriteTopFunctions(has_own ? kRows - 2 : kRows + 3);
    out_ += WriteWorstLocks(data_) + WriteSpans(data_, 2);
    return std::move(out_);
  }

  std::string Write() && {
    Print("{}\n", fmt::join(Summarize(data_, keeps_plumbing_), "\n"));
    out_ += WriteSpans(data_, is_full_ ? SIZE_MAX : kMaxOwnUses);
    if (data_.samples.empty()) return std::move(out_);
    out_ += WriteCriticalPath(data_, is_full_) +
            WriteHeap(data_, is_full_ ? SIZE_MAX : kMaxHeapRows);
    if (!keeps_plumbing_) LookAtOwnCode(kMaxOwnUses);
    out_ += WriteWaits(data_, is_full_);
    WriteContexts();
    WriteTopFunctions(is_full_ ? SIZE_MAX : kMaxFunctions);
    WriteTree("Call tree");
    return std::move(out_);
  }

  std::string WriteCallers(const NameFilter& callee) && {
    Print("{}\n", fmt::join(Summarize(data_, keeps_plumbing_), "\n"));
    Fold(OwnCode(data_), {.keeps_plumbing = keeps_plumbing_, .callee = callee});
    shows_self_ = false;
    WriteTree("Callers, each below the function that it calls");
    return std::move(out_);
  }

  std::string WriteOneGrouping(const std::string& by) && {
    Print("{}\n", fmt::join(Summarize(data_, keeps_plumbing_), "\n"));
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

  std::string Fitted(const std::string& text) const {
    return is_full_ ? text : ShortenText(text);
  }

  const ProfileData& shown() const { return folded_ ? *folded_ : data_; }
  NamedStacks& shown_stacks() { return folded_ ? *folded_stacks_ : stacks_; }
  void Fold(const OwnCode& code, const Folding& folding) {
    folded_stacks_.emplace(folded_.emplace(FoldStacks(data_, code, folding)),
                           naming_);
  }
  // Its index in `stacks_`, which is sorted. A function's total is that of all
  // stacks that hold it, folded away or not.
  std::optional<size_t> FindName(const std::string& text) const {
    const auto found = std::ranges::lower_bound(stacks_.names(), text, {},
                                                &NamedStacks::Name::text);
    return found != stacks_.names().end() && found->text == text
               ? std::optional<size_t>(found - stacks_.names().begin())
               : std::nullopt;
  }
  size_t CountGroups(const std::string& by) const {
    return static_cast<size_t>(
        std::ranges::count(GroupSamples(data_, by), false, &Group::is_rest));
  }

  // Folds the stacks for all that follows. Returns whether it had more to say
  // than the top functions have.
  bool LookAtOwnCode(size_t limit) {
    const OwnCode code(data_);
    const Overview overview = MakeOverview(data_, code);
    Fold(code, {.starts_with_program = CountGroups("program") > 1,
                .skipped_contexts = overview.is_idle});
    active_weight_ = data_.total_weight - overview.idle_weight;
    std::span<const OwnUse> uses(overview.uses.data(),
                                 std::min(overview.uses.size(), limit));
    while (!uses.empty() && uses.back().weight < active_weight_ / 200)
      uses = uses.first(uses.size() - 1);
    const bool has_more = std::ranges::any_of(
        uses, [](const OwnUse& use) { return !use.doing.empty(); });
    if (has_more) {
      Print(
          "\nThe program's own functions, each with the libraries that it "
          "calls\n    self   total {:>8}  function\n",
          UnitOf(data_.quantity));
      for (const OwnUse& use : uses) {
        Print("{:7.1f}% {:6.1f}% {}  {}{}{}\n", Share(use.weight),
              Share(functions_[FindName(use.function).value_or(0)].total),
              Shown(use.weight), use.function, use.doing.empty() ? "" : "  ",
              use.doing);
      }
    }
    const auto print_other = [this](Weight weight, const std::string& title) {
      Print("{:7.1f}% {:7} {}  {}\n", Share(weight), "", Shown(weight), title);
    };
    for (const RuntimeShare& runtime : overview.runtimes) {
      for (const OwnUse& row : runtime.Rows())
        print_other(row.weight, row.function);
    }
    if (overview.resting_weight != 0)
      print_other(overview.resting_weight, "[libraries' waits for work]");
    if (overview.idle_threads != 0)
      print_other(
          overview.idle_weight,
          fmt::format("[{} that only waited for work, or for others to end]",
                      overview.idle_threads == 1
                          ? "a thread"
                          : fmt::format("{} threads", overview.idle_threads)));
    return has_more;
  }

  // Only a table that was asked for by name has a row for the rest.
  void WriteGroups(const std::string& title, const std::string& by,
                   size_t min_groups) {
    std::vector<Group> groups = GroupSamples(data_, by);
    const bool has_locks = by == "labels" && HasValue(data_, kBlockingValue);
    std::erase_if(groups, [&](const Group& group) {
      // Locks have a part of their own, and tags a line.
      return group.is_rest || (has_locks && IsAboutALock(group.title)) ||
             (by == "labels" && data_.tags.contains(group.title.substr(
                                    0, group.title.find('='))));
    });
    if (groups.size() >= min_groups) WriteGroups(title, groups);
  }

  void WriteGroups(const std::string& title, const std::vector<Group>& groups,
                   size_t limit = kMaxGroups) {
    const size_t shown =
        is_full_ ? groups.size() : std::min(groups.size(), limit);
    Print("\n{}\n   share {:>8}\n", title, UnitOf(data_.quantity));
    for (const Group& group : std::span(groups).first(shown)) {
      Print("{:7.1f}% {}  {}\n", Share(group.weight), Shown(group.weight),
            Fitted(group.title));
    }
    if (shown < groups.size())
      Print("{:19}and {} more\n", "", groups.size() - shown);
  }

  void WriteContexts() {
    const size_t processes = CountGroups("process");
    if (CountGroups("program") < processes)
      WriteGroups("Programs", "program", 2);
    WriteGroups("Processes", "process", 2);
    if (CountGroups("thread") > processes) WriteGroups("Threads", "thread", 2);
    if (data_.quantity.is_wall()) WriteGroups("Thread states", "state", 1);
    WriteGroups("Runtime states", "vm_state", 1);
    WriteGroups("Labels", "labels", 1);
  }

  // Light calls are left out, from 1% up, until the tree fits.
  void WriteTree(const char* title) {
    Weight percent = 0;
    for (const Weight least : {0, 1, 2, 3, 5, 10, 20}) {
      if (least == 0 && !is_full_) continue;
      percent = least;
      const Weight whole =
          shows_self_
              ? active_weight_
              : std::accumulate(
                    shown().samples.begin(), shown().samples.end(), Weight{0},
                    [](Weight sum, const ProfileData::Sample& sample) {
                      return sum + sample.weight;
                    });
      tree_ = BuildCallTree(shown(), shown_stacks(),
                            std::max<Weight>(whole / 100 * least, 1));
      if (is_full_ || tree_.size() <= kMaxTreeLines) break;
    }
    Print("\n{}{}{} (+ starts a branch)\n   total {:>7}  function\n", title,
          active_weight_ < data_.total_weight
              ? " of the threads that were not idle"
              : "",
          is_full_ ? "" : fmt::format(", down to {}%", percent),
          shows_self_ ? "self" : "");
    WriteBranches(tree_[0].children);
    if (out_.size() > kMaxTreeBytes)
      Print("The rest is left out: the tree is too large.\n");
  }

  void WriteTopFunctions(size_t limit) {
    const std::vector<NamedStacks::Name>& names = shown_stacks().names();
    const std::vector<SelfAndTotal> weights =
        folded_ ? WeighFunctions(*folded_, *folded_stacks_) : functions_;
    std::vector<uint32_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](uint32_t id) { return weights[id].self; });
    order.resize(std::min(order.size(), limit));
    Print("\nTop functions{}\n    self   total {:>8}  function\n",
          data_.heap.interval != 0 ? ", by " + Printable(data_.quantity.type)
                                   : "",
          UnitOf(data_.quantity));
    for (const uint32_t id : order) {
      const Weight self = weights[id].self;
      if (self == 0) break;
      const size_t whole = folded_ ? FindName(names[id].text).value_or(0) : id;
      const NamedStacks::Name& name = stacks_.names()[whole];
      const bool shows_module =
          !name.module.empty() && !name.text.starts_with(name.module + "+") &&
          (keeps_plumbing_ || !name.text.ends_with(name.module + ")"));
      Print("{:7.1f}% {:6.1f}% {}  {}{}\n", Share(self),
            Share(functions_[whole].total), Shown(self), name.text,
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
      Print("{:7.1f}% {:>7}  {:{}}{} {}\n", Share(node.total),
            shows_self_ ? fmt::format("{:.1f}%", Share(node.self)) : "", "",
            2 * depth, i == 0 ? '+' : ' ',
            shown_stacks().names()[node.name].text);
    }
  }

  const ProfileData& data_;
  const bool is_full_;
  const bool keeps_plumbing_;
  const NamedStacks::Naming naming_;
  NamedStacks stacks_;
  std::vector<SelfAndTotal> functions_;
  std::optional<ProfileData> folded_;
  std::optional<NamedStacks> folded_stacks_;
  Weight active_weight_ = data_.total_weight;
  bool shows_self_ = true;
  std::vector<CallNode> tree_;
  std::string out_;
};

}  // namespace

std::string WriteBriefReport(const ProfileData& data) {
  return Report(data, {}).WriteBrief();
}

std::string WriteGroupReport(const ProfileData& data, const std::string& by) {
  return Report(data, {.is_full = true}).WriteOneGrouping(by);
}

std::string WriteCallers(const ProfileData& data, const NameFilter& callee,
                         ReportStyle style) {
  return Report(data, style).WriteCallers(callee);
}

std::string WriteTextReport(const ProfileData& data, ReportStyle style) {
  return Report(data, style).Write();
}

}  // namespace tickwalk::internal
