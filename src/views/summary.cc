#include "views/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/own_code.h"
#include "analysis/short_name.h"
#include "model/heap_values.h"
#include "model/text.h"

namespace tickwalk::internal {
namespace {

std::string Headline(const ProfileData& data) {
  const ProfileData::Quantity& quantity = data.quantity;
  const ProfileStats& stats = data.stats;
  const double total = Amount(data, data.total_weight);
  const std::string amount =
      fmt::format("{:.{}f}", total, AmountDecimals(data));
  if (quantity.type == "weight") {
    return fmt::format(
        "A total count of {}, from {}. The file does not give its rate or "
        "losses.",
        amount, Printable(data.source));
  }
  std::string line =
      fmt::format("{} {} of {}", amount,
                  quantity.is_time() ? "s" : Printable(quantity.unit),
                  !quantity.is_thread_time() ? Printable(quantity.type)
                  : quantity.type == "cpu"   ? "CPU time"
                                             : "threads' wall-clock time");
  if (stats.duration > Nanos())
    line += fmt::format(" in {:.3f} s",
                        std::chrono::duration<double>(stats.duration).count());
  if (ShowsHeap(data))
    return line + fmt::format(". Source: a sample every {} bytes on average",
                              data.heap.interval);
  if (data.has_loss_counts || stats.samples != 0)
    line += fmt::format(": {} samples", stats.samples);
  line += ". Source: " + Printable(data.source);
  if (quantity.is_time() && data.period != 0 &&
      (quantity.is_thread_time() || data.other_values.empty())) {
    const double sampled = Amount(data, stats.sampled_time.count());
    line += fmt::format(
        ", {:.0f} Hz asked, {:.0f} Hz reached", 1 / Amount(data, data.period),
        sampled > 0 ? static_cast<double>(stats.samples) / sampled : 0);
  }
  return line;
}

// The weight of the stacks that hold an address outside all known code.
Weight UnknownWeight(const ProfileData& data) {
  std::vector<bool> is_unknown;
  for (const ProfileData::Location& location : data.locations) {
    is_unknown.push_back(!location.lines.empty() &&
                         data.functions[location.lines[0].function].name ==
                             ProfileData::kUnknownName);
  }
  if (std::find(is_unknown.begin(), is_unknown.end(), true) == is_unknown.end())
    return 0;
  Weight sum = 0;
  for (const ProfileData::Sample& sample : data.samples) {
    const SequenceTable::Sequence stack = data.stacks[sample.stack];
    if (std::any_of(stack.begin(), stack.end(),
                    [&](uint32_t id) { return is_unknown[id]; }))
      sum += sample.weight;
  }
  return sum;
}

std::string DescribeEstimates(const ProfileData& data, Weight estimated) {
  std::map<std::string_view, Weight> by_function;
  for (const ProfileData::Sample& sample : data.samples) {
    const auto& lines = data.locations[data.stacks[sample.stack][0]].lines;
    if (data.contexts[sample.context].is_estimated)
      by_function[lines.empty() ? std::string_view(ProfileData::kUnknownName)
                                : data.functions[lines[0].function].name] +=
          sample.weight;
  }
  const auto& [function, weight] = Heaviest(by_function);
  return fmt::format(
      "Estimated: {:.1f}% has the stack of another moment than its own. The "
      "largest part, {:.1f}%, is in {}.",
      Percent(estimated, data.total_weight), Percent(weight, data.total_weight),
      ShortenName(Printable(function)));
}

void AddLossLines(const ProfileData& data, std::vector<std::string>& lines) {
  const ProfileStats& stats = data.stats;
  const double sampled = Amount(data, stats.sampled_time.count());
  const double missed = Amount(data, stats.missed_time.count());
  const auto share = [&](uint64_t count) {
    return Percent(count, stats.samples);
  };
  lines.push_back(fmt::format(
      "Samples lost {:.2f}%, spoiled {:.2f}%, truncated {:.2f}%, guessed "
      "{:.2f}%; CPU time missed {:.3f} s",
      share(stats.lost_samples), share(stats.spoiled_samples),
      share(stats.truncated_samples), share(stats.guessed_samples), missed));
  const auto hint_if = [&lines](bool holds, const char* hint) {
    if (holds) lines.push_back(std::string("Hint: ") + hint);
  };
  hint_if(share(stats.lost_samples) > 1,
          "buffers filled up (lower the rate or max_frames), or threads had "
          "almost no stack left (call RegisterThread on them).");
  hint_if(share(stats.spoiled_samples) > 1,
          "ticks landed in memory that could not be read. Report generated "
          "code with CodeCreated.");
  hint_if(share(stats.truncated_samples) > 2,
          "stacks were cut short. Raise max_frames, or give the code under "
          "[truncated] unwind tables.");
  hint_if(missed > 0.05 && missed > 0.1 * sampled,
          "some CPU time was missed. Threads blocked the signal, or ended "
          "before they were found or got a tick. A warning names any process "
          "that could not be sampled.");
  hint_if(stats.samples > 100 &&
              static_cast<double>(stats.samples) * Amount(data, data.period) <
                  0.7 * sampled,
          "this source gave fewer ticks than asked, so each weighs more. The "
          "totals hold; profile for longer to see finer detail.");
  // No sample can show it: such work looks like work that never changes.
  hint_if(
      stats.samples > 100 && data.source.starts_with("CPU timers"),
      "timers fire only at the kernel's tick. If the work repeats in step with "
      "that, its split is wrong: check it with the source perf or signal.");
}

// A module matters if it is in view. One with nameless functions matters if
// those are shown with a twentieth of the weight.
std::set<std::string_view> FindUnimportantModules(const ProfileData& data,
                                                  bool keeps_plumbing) {
  struct Use {
    Weight nameless = 0;
    bool has_nameless = false;
    bool is_in_view = false;
    const ProfileData::Sample* last = nullptr;
  };
  if (data.naming_problems.empty()) return {};
  std::vector<Use> uses(data.mappings.size());
  std::vector<Use*> use_of(data.functions.size());
  std::vector<bool> is_nameless(data.functions.size());
  for (const ProfileData::Location& location : data.locations) {
    if (location.mapping == ProfileData::kNoMapping) continue;
    if (location.lines.empty()) return {};
    for (const ProfileData::Line& line : location.lines) {
      use_of[line.function] = &uses[location.mapping];
      is_nameless[line.function] =
          data.functions[line.function].name.find("+0x") != std::string::npos;
      uses[location.mapping].has_nameless |= is_nameless[line.function];
    }
  }
  const OwnCode code(data);
  std::vector<OwnCode::Frame> frames;
  for (const ProfileData::Sample& sample : data.samples) {
    code.ListFrames(sample.stack, &frames);
    for (const auto& [function, is_plumbing] : frames) {
      Use* use = use_of[function];
      if (use == nullptr || (is_plumbing && !keeps_plumbing)) continue;
      use->is_in_view = true;
      if (is_nameless[function] && std::exchange(use->last, &sample) != &sample)
        use->nameless += sample.weight;
    }
  }
  std::set<std::string_view> unimportant;
  for (const ProfileData::Mapping& mapping : data.mappings)
    unimportant.insert(mapping.path);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].has_nameless ? uses[i].nameless > data.total_weight / 20
                             : uses[i].is_in_view)
      unimportant.erase(data.mappings[i].path);
  }
  return unimportant;
}

}  // namespace

std::vector<std::string> Warnings(const ProfileData& data,
                                  bool keeps_plumbing) {
  constexpr size_t kMaxModules = 3;
  std::vector<std::string> lines;
  if (data.failure != nullptr) lines.emplace_back(data.failure);
  for (const std::string& warning : data.warnings)
    lines.push_back(Printable(warning));
  std::map<std::string_view, std::vector<std::string>> modules_by_problem;
  const std::set<std::string_view> unimportant =
      FindUnimportantModules(data, keeps_plumbing);
  for (const auto& [path, problem] : data.naming_problems) {
    if (!unimportant.contains(path))
      modules_by_problem[problem].push_back(Printable(BaseName(path)));
  }
  for (auto& [problem, modules] : modules_by_problem) {
    const size_t unlisted =
        modules.size() - std::min(modules.size(), kMaxModules);
    modules.resize(modules.size() - unlisted);
    lines.push_back(
        fmt::format("{}{}: {}", fmt::join(modules, ", "),
                    unlisted != 0 ? fmt::format(" and {} more", unlisted) : "",
                    Printable(problem)));
  }
  return lines;
}

std::vector<std::string> Summarize(const ProfileData& data,
                                   bool keeps_plumbing) {
  std::vector<std::string> lines = {Headline(data)};
  if (!data.other_values.empty())
    lines.push_back(
        fmt::format("Values: {}. `tickwalk report --value NAME` shows another.",
                    NameValues(data)));
  std::string tags;
  for (const auto& [key, value] : data.tags)
    tags += fmt::format(" {}={}", Printable(key), Printable(value));
  if (!tags.empty()) lines.push_back("Tags:" + tags);
  if (data.has_loss_counts) AddLossLines(data, lines);
  // Less than that would be printed as 0.0%.
  if (const Weight estimated = EstimatedWeight(data);
      estimated > data.total_weight / 2000)
    lines.push_back(DescribeEstimates(data, estimated));
  if (const double unknown = Percent(UnknownWeight(data), data.total_weight);
      unknown > 5) {
    lines.push_back(fmt::format(
        "Hint: {:.0f}% of the profile passes through [unknown] code, which is "
        "usually a JIT's. Have it write a perf map or a jitdump, or report it "
        "with CodeCreated.",
        unknown));
  }
  for (const std::string& warning : Warnings(data, keeps_plumbing))
    lines.push_back("Warning: " + warning + ".");
  return lines;
}

}  // namespace tickwalk::internal
