#include "formats/text_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "formats/call_tree.h"
#include "formats/named_stacks.h"

namespace tickwalk::internal {
namespace {

constexpr size_t kMaxThreads = 10;
constexpr size_t kMaxFunctions = 25;
constexpr double kMinTreePercent = 1;

double Seconds(Nanos time) {
  return std::chrono::duration<double>(time).count();
}

template <typename T>
double Percent(T part, T whole) {
  return whole == T{}
             ? 0
             : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

class Report {
 public:
  explicit Report(const ProfileData& data)
      : data_(data), stacks_(data), tree_(data, stacks_) {}

  std::string Write() && {
    WriteSummary();
    if (data_.samples.empty()) return std::move(out_);
    WriteThreads();
    WriteStates();
    WriteTopFunctions();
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

  void WriteSummary() {
    const ProfileStats& stats = data_.stats;
    Print("{:.3f} s of CPU time in {:.3f} s: {} samples at {:.0f} Hz\n",
          Seconds(stats.sampled_time), Seconds(stats.duration), stats.samples,
          1 / Seconds(data_.period));
    const auto share = [&](uint64_t count) {
      return Percent(count, stats.samples);
    };
    Print(
        "Samples lost {:.2f}%, spoiled {:.2f}%, truncated {:.2f}%, guessed "
        "{:.2f}%; CPU time missed {:.3f} s\n",
        share(stats.lost_samples), share(stats.spoiled_samples),
        share(stats.truncated_samples), share(stats.guessed_samples),
        Seconds(stats.missed_time));
  }

  void WriteThreads() {
    std::map<std::pair<ThreadId, std::string>, Nanos> weights;
    for (const ProfileData::Sample& sample : data_.samples) {
      const ProfileData::Context& context = data_.contexts[sample.context];
      if (context.thread != 0)
        weights[{context.thread, context.thread_name}] += sample.weight;
    }
    if (weights.size() < 2) return;
    std::vector<std::pair<std::pair<ThreadId, std::string>, Nanos>> threads(
        weights.begin(), weights.end());
    std::stable_sort(
        threads.begin(), threads.end(),
        [](const auto& a, const auto& b) { return a.second > b.second; });
    Print("\nThreads\n   share  seconds  thread\n");
    for (size_t i = 0; i < std::min(threads.size(), kMaxThreads); ++i) {
      const auto& [thread, weight] = threads[i];
      Print("{:7.1f}% {:8.3f}  {} ({})\n", Share(weight), Seconds(weight),
            Printable(thread.second), thread.first);
    }
    if (threads.size() > kMaxThreads)
      Print("{:19}and {} more\n", "", threads.size() - kMaxThreads);
  }

  void WriteStates() {
    std::map<VmState, Nanos> weights;
    for (const ProfileData::Sample& sample : data_.samples)
      weights[data_.contexts[sample.context].state] += sample.weight;
    if (weights.size() == 1 && weights.contains(VmState::kNone)) return;
    Print("\nRuntime states\n   share  seconds  state\n");
    for (const auto& [state, weight] : weights)
      Print("{:7.1f}% {:8.3f}  {}\n", Share(weight), Seconds(weight),
            NameOf(state));
  }

  void WriteTopFunctions() {
    const std::vector<NamedStacks::Name>& names = stacks_.names();
    std::vector<uint32_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(tree_.functions[b].self, names[a].text) <
             std::tie(tree_.functions[a].self, names[b].text);
    });
    order.resize(std::min(order.size(), kMaxFunctions));
    Print("\nTop functions\n    self   total  seconds  function\n");
    for (const uint32_t id : order) {
      const CallTree::Weights& weights = tree_.functions[id];
      if (weights.self == Nanos()) break;
      const NamedStacks::Name& name = names[id];
      const bool shows_module =
          !name.module.empty() && !name.text.starts_with(name.module + "+");
      Print("{:7.1f}% {:6.1f}% {:8.3f}  {}{}\n", Share(weights.self),
            Share(weights.total), Seconds(weights.self), name.text,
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

std::string WriteTextReport(const ProfileData& data) {
  return Report(data).Write();
}

}  // namespace tickwalk::internal
