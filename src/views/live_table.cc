#include "views/live_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "analysis/call_tree.h"
#include "analysis/name_pattern.h"
#include "analysis/overview.h"
#include "analysis/values.h"
#include "views/summary.h"

namespace tickwalk::internal {

namespace {

using Row = LiveFigures::Row;

std::vector<Row> ListThreads(const ProfileData& data, const OwnCode& code,
                             const Overview& overview) {
  struct ThreadUse {
    Weight busy = 0;
    std::map<std::string, Weight> functions;
  };
  std::map<std::string, ThreadUse> threads;
  for (const ProfileData::Sample& sample : data.samples) {
    const ProfileData::Context& context = data.contexts[sample.context];
    if (context.thread == 0 || sample.weight == 0 ||
        overview.is_idle[sample.context])
      continue;
    ThreadUse& thread = threads[ThreadTitle(context)];
    if (!IsOffCpu(context.thread_state)) thread.busy += sample.weight;
    thread.functions[code.Describe(sample.stack, 1)] += sample.weight;
  }
  std::vector<Row> rows;
  rows.reserve(threads.size());
  for (const auto& [title, thread] : threads) {
    rows.push_back({title, "mostly in " + Heaviest(thread.functions).first,
                    thread.busy, data.stats.duration.count()});
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::self);
  return rows;
}

// As for --focus, a function's own name selects only that one.
void KeepMatching(std::vector<Row>& rows, const std::string& text) {
  NameFilter matches;
  if (std::ranges::count(rows, text, &Row::name) != 0) {
    matches = [&text](const std::string& name) { return name == text; };
  } else if (!CompilePattern(text, &matches).ok()) {
    matches = [&text](const std::string& name) {
      return name.find(text) != std::string::npos;
    };
  }
  if (matches)
    std::erase_if(rows, [&](const Row& row) { return !matches(row.name); });
}

}  // namespace

LiveFigures LiveFigures::Of(const ProfileData& data) {
  const OwnCode code(data);
  const Overview overview = MakeOverview(data, code);
  LiveFigures figures;
  figures.whole = data.total_weight;
  const double seconds = Seconds(data.stats.duration.count());
  figures.headline = fmt::format(
      "The last {:.1f} s: {:.2f} s of {}{}", seconds,
      Seconds(data.total_weight),
      data.quantity.is_wall() ? "threads' wall-clock time" : "CPU time",
      overview.idle_threads != 0
          ? fmt::format(". Idle threads: {}", overview.idle_threads)
          : "");
  if (const Weight estimated = EstimatedWeight(data);
      estimated > data.total_weight / 100)
    figures.headline += fmt::format(". Estimated: {:.0f}%",
                                    Percent(estimated, data.total_weight));
  figures.warnings = Warnings(data);
  NamedStacks stacks(data, NamedStacks::Naming::kShort);
  const std::vector<SelfAndTotal> weights = WeighFunctions(data, stacks);
  std::map<std::string_view, Weight> totals;
  for (size_t i = 0; i < weights.size(); ++i) {
    const NamedStacks::Name& name = stacks.names()[i];
    totals[name.text] = weights[i].total;
    if (weights[i].total > 0)
      figures.all_functions.push_back(
          {name.text, name.module.empty() ? "" : "in " + name.module,
           weights[i].self, weights[i].total});
  }
  for (const OwnUse& use : overview.uses)
    figures.own_functions.push_back(
        {use.function, use.doing, use.weight, totals[use.function]});
  for (const RuntimeShare& runtime : overview.runtimes) {
    for (const OwnUse& row : runtime.Rows())
      figures.own_functions.push_back(
          {row.function, "", row.weight, row.weight});
  }
  figures.threads = ListThreads(data, code, overview);
  return figures;
}

std::vector<std::string> WriteLiveTable(const LiveFigures& figures,
                                        const LiveChoices& choices,
                                        size_t height) {
  using Order = LiveChoices::Order;
  std::vector<Row> rows = choices.shows_all_functions ? figures.all_functions
                                                      : figures.own_functions;
  KeepMatching(rows, choices.filter);
  if (choices.order == Order::kName) {
    std::ranges::stable_sort(rows, {}, &Row::name);
  } else {
    std::ranges::stable_sort(
        rows, std::greater(),
        choices.order == Order::kSelf ? &Row::self : &Row::total);
  }
  std::vector<std::string> lines = {figures.headline};
  if (!figures.warnings.empty())
    lines.push_back("Warning: " + figures.warnings[0]);
  const auto mark = [&](Order order, const std::string& title) {
    return choices.order == order ? '*' + title : title;
  };
  lines.push_back(
      fmt::format("{:>8}{:>8}  {}", mark(Order::kSelf, "self"),
                  mark(Order::kTotal, "total"),
                  mark(Order::kName, choices.shows_all_functions
                                         ? "function"
                                         : "the program's own function")));
  const size_t threads = std::min(figures.threads.size(), height / 5);
  const size_t room =
      height -
      std::min(height, lines.size() + (threads != 0 ? threads + 2 : 0));
  for (const Row& row : std::span(rows).first(std::min(rows.size(), room)))
    lines.push_back(fmt::format("{:7.1f}% {:6.1f}%  {}{}{}",
                                Percent(row.self, figures.whole),
                                Percent(row.total, figures.whole), row.name,
                                row.doing.empty() ? "" : "  ", row.doing));
  if (threads != 0)
    lines.insert(lines.end(), {"", fmt::format("{:>8}  thread", "on CPU")});
  for (const Row& row : std::span(figures.threads).first(threads))
    lines.push_back(fmt::format(
        "{:7.1f}%  {}  {}", Percent(row.self, row.total), row.name, row.doing));
  lines.resize(std::min(lines.size(), height));
  return lines;
}

}  // namespace tickwalk::internal
