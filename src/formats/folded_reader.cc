#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "formats/folded.h"
#include "formats/profile_assembler.h"
#include "formats/text_lines.h"

namespace tickwalk::internal {
namespace {

void ReadLine(std::string_view line, ProfileAssembler& assembler,
              std::vector<uint32_t>& stack) {
  constexpr double kMaxCount = 1e15;
  const size_t gap = line.find_last_of(kBlanks);
  double count = -1;
  const char* end = line.data() + line.size();
  if (gap == std::string_view::npos ||
      std::from_chars(&line[gap + 1], end, count).ptr != end || !(count >= 0)) {
    throw std::runtime_error(
        "expected 'outer;inner COUNT', but the line does not end in a count");
  }
  if (count > kMaxCount) throw std::runtime_error("the count is too large");
  stack.clear();
  for (std::string_view rest = line.substr(0, gap); !rest.empty();) {
    if (stack.size() == kMaxStackDepth)
      throw std::runtime_error(TooDeepMessage());
    const std::string_view name = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    if (!Trim(name).empty())
      stack.push_back(assembler.LocationNamed(std::string(Trim(name))));
  }
  std::reverse(stack.begin(), stack.end());
  assembler.Add(
      stack, {}, static_cast<uint64_t>(std::llround(count)),
      Nanos(std::llround(count * static_cast<double>(kUnitOfCounts.count()))),
      std::nullopt);
}

}  // namespace

Status ReadFolded(std::string_view text, ProfileData* data) {
  data->has_time = false;
  data->period = kUnitOfCounts;
  data->source = "folded stacks";
  ProfileAssembler assembler(*data);
  std::vector<uint32_t> stack;
  for (size_t number = 1; !text.empty(); ++number) {
    text = SkipByteOrderMark(text);
    const std::string_view line(
        text.begin(), std::find_if(text.begin(), text.end(), [](char c) {
          return c == '\r' || c == '\n';
        }));
    text.remove_prefix(line.size());
    text.remove_prefix(
        text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    try {
      if (!Trim(line).empty()) ReadLine(Trim(line), assembler, stack);
    } catch (const std::runtime_error& error) {
      return {StatusCode::kInvalidArgument,
              fmt::format("at line {}: {}", number, error.what())};
    }
  }
  return {};
}

}  // namespace tickwalk::internal
