#include "analysis/named_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "analysis/short_name.h"

namespace tickwalk::internal {

std::string_view NameOf(VmState state) {
  constexpr std::string_view kNames[] = {
      "none", "guest", "gc", "compiler", "external", "idle", "other"};
  return kNames[std::min(static_cast<size_t>(state), std::size(kNames) - 1)];
}

std::string ThreadTitle(const ProfileData::Context& context) {
  const std::string name =
      context.thread_name.empty() ? "thread" : Printable(context.thread_name);
  return context.thread != 0 ? fmt::format("{} ({})", name, context.thread)
                             : name;
}

std::string ProgramTitle(const ProfileData::Context& context) {
  return Printable(
      BaseName(context.command.substr(0, context.command.find(' '))));
}

std::string ProgramFrameName(const ProfileData::Context& context) {
  const std::string title = ProgramTitle(context);
  return title.empty() ? "[no program]" : kProgramFrameStart + title + ']';
}

std::string ProcessTitle(const ProfileData::Context& context) {
  const std::string name =
      context.command.empty() ? "process" : Printable(context.command);
  return context.process != 0 ? fmt::format("{} ({})", name, context.process)
                              : name;
}

NamedStacks::NamedStacks(const ProfileData& data, Naming naming) : data_(data) {
  const std::vector<ProfileData::Function>& functions = data.functions;
  std::vector<std::string> short_names;
  for (size_t i = 0; naming == Naming::kShort && i < functions.size(); ++i)
    short_names.push_back(ShortenName(Printable(functions[i].name)));
  const auto text = [&](uint32_t function) -> const std::string& {
    return naming == Naming::kShort ? short_names[function]
                                    : functions[function].name;
  };
  // Sorted, so that no output depends on the order in which functions were met.
  std::vector<uint32_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return std::tie(text(a), functions[b].file) <
           std::tie(text(b), functions[a].file);
  });
  name_of_function_.resize(functions.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const ProfileData::Function& function = functions[order[i]];
    if (i == 0 || text(order[i]) != text(order[i - 1])) {
      const bool is_guest = function.origin != ProfileData::Origin::kNative;
      names_.push_back({Printable(text(order[i])),
                        is_guest ? Printable(BaseName(function.file)) : "",
                        Printable(function.file), function.origin});
    }
    name_of_function_[order[i]] = static_cast<uint32_t>(names_.size() - 1);
  }
  for (const ProfileData::Location& location : data.locations) {
    for (size_t i = location.lines.size(); i-- > 0;)
      location_names_.push_back(NameOf(location.lines[i].function));
    location_starts_.push_back(location_names_.size());
    if (location.mapping == ProfileData::kNoMapping) continue;
    for (const ProfileData::Line& line : location.lines) {
      std::string& module = names_[name_of_function_[line.function]].module;
      if (module.empty())
        module = Printable(BaseName(data.mappings[location.mapping].path));
    }
  }
}

std::span<const uint32_t> NamedStacks::Expand(
    SequenceTable::Sequence locations) {
  size_t count = 0;
  for (size_t i = locations.size(); i-- > 0;) {
    for (const uint32_t name : NamesAt(locations[i])) {
      if (count == expanded_.size()) [[unlikely]]
        expanded_.resize(2 * count + 64);
      expanded_[count++] = name;
    }
  }
  return std::span(expanded_).first(count);
}

}  // namespace tickwalk::internal
