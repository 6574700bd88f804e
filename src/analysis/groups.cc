#include "analysis/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/named_stacks.h"

namespace tickwalk::internal {
namespace {

std::vector<std::string> TitlesOf(const ProfileData::Context& context,
                                  const std::string& by) {
  if (by == "thread" && context.thread != 0) return {ThreadTitle(context)};
  if (by == "process" && context.process != 0) return {ProcessTitle(context)};
  if (by == "program" && !context.command.empty())
    return {ProgramTitle(context)};
  if (by == "state" && context.thread_state != ThreadState::kUnknown)
    return {kThreadStateNames[static_cast<int>(context.thread_state)]};
  if (by == "vm_state" && context.state != VmState::kNone)
    return {std::string(NameOf(context.state))};
  std::vector<std::string> titles;
  for (const auto& [key, value] : context.labels) {
    if (by == "labels" || by == "label:" + key)
      titles.push_back(Printable(key) + "=" + Printable(value));
  }
  return titles;
}

std::vector<std::string> TitlesOf(const ProfileData& data,
                                  const ProfileData::Location& location,
                                  const std::string& by) {
  if (by == "module" && location.mapping != ProfileData::kNoMapping)
    return {Printable(data.mappings[location.mapping].path)};
  if (by == "module" || location.lines.empty()) return {};
  const std::string& file = data.functions[location.lines[0].function].file;
  if (file.empty()) return {};
  return {Printable(file)};
}

}  // namespace

bool IsGrouping(const std::string& by) {
  constexpr const char* kNames[] = {"thread",   "process", "program", "state",
                                    "vm_state", "labels",  "module",  "file"};
  return by.starts_with("label:") || std::ranges::count(kNames, by) != 0;
}

std::vector<Group> GroupSamples(const ProfileData& data,
                                const std::string& by) {
  const bool is_by_frame = by == "module" || by == "file";
  std::vector<Weight> of_item(is_by_frame ? data.locations.size()
                                          : data.contexts.size());
  for (const ProfileData::Sample& sample : data.samples)
    of_item[is_by_frame ? data.stacks[sample.stack][0] : sample.context] +=
        sample.weight;
  std::map<std::string, Weight> weights;
  Weight rest = 0;
  for (size_t i = 0; i < of_item.size(); ++i) {
    if (of_item[i] == 0) continue;
    const std::vector<std::string> titles =
        is_by_frame ? TitlesOf(data, data.locations[i], by)
                    : TitlesOf(data.contexts[i], by);
    for (const std::string& title : titles) weights[title] += of_item[i];
    if (titles.empty()) rest += of_item[i];
  }
  std::vector<Group> groups;
  groups.reserve(weights.size());
  for (const auto& [title, weight] : weights) groups.push_back({title, weight});
  if (rest != 0)
    groups.push_back({fmt::format("[no {}]", Printable(by)), rest, true});
  std::ranges::stable_sort(groups, std::greater(), &Group::weight);
  return groups;
}

}  // namespace tickwalk::internal
