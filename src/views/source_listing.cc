#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "model/text_lines.h"
#include "views/listings.h"
#include "views/summary.h"
#include "views/text_views.h"

namespace tickwalk::internal {
namespace {

// Empty if it cannot be read. A profile can name any path, so never a device or
// a pipe.
std::vector<std::string> ReadLines(const std::string& path) {
  constexpr uintmax_t kMaxSize = 64 << 20;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) ||
      std::filesystem::file_size(path, error) > kMaxSize)
    return {};
  std::vector<std::string> lines;
  std::ifstream file(path, std::ios::binary);
  const std::string content(std::istreambuf_iterator<char>(file), {});
  for (std::string_view rest = content; !rest.empty();) {
    std::string& text = lines.emplace_back();
    for (const char letter : TakeLine(rest))
      letter == '\t' ? text.append(4, ' ') : text += letter;
  }
  return lines;
}

using Lines = std::map<uint32_t, SelfAndTotal>;  // By number.

std::string ListFunction(const ProfileData& data,
                         const ProfileData::Function& function,
                         const Lines& hot) {
  std::string out =
      Printable(fmt::format(
          "{}  in {}", function.name,
          function.file.empty() ? "no known file" : function.file)) +
      "\n   total    self   line\n";
  const std::vector<std::string> source = ReadLines(function.file);
  constexpr size_t kAround = 3;
  size_t next = 0;
  for (const auto& [hot_number, unused] : hot) {
    const size_t number = hot_number;
    // A line with no source to show still has its weight shown.
    const bool has_source = number != 0 && number <= source.size();
    const size_t first = std::max(
        next, has_source ? std::max(number, kAround + 1) - kAround : number);
    const size_t last =
        has_source ? std::min(number + kAround, source.size()) : number;
    if (next != 0 && first > next) out += fmt::format("{:>23}\n", "...");
    for (next = first; next <= last; ++next) {
      const auto line = hot.find(static_cast<uint32_t>(next));
      out += line == hot.end()
                 ? std::string(16, ' ')
                 : fmt::format("{:7.1f}% {:6.1f}%",
                               Percent(line->second.total, data.total_weight),
                               Percent(line->second.self, data.total_weight));
      out += fmt::format(" {:6}  {}\n", next,
                         has_source ? Printable(source[next - 1]) : "");
    }
  }
  if (source.empty())
    out += "The source cannot be read here, so only line numbers are shown.\n";
  return out;
}

}  // namespace

std::string WriteSourceListing(const ProfileData& data,
                               const NameFilter& is_wanted) {
  std::map<uint32_t, Lines> functions;
  for (const auto& [line, weights] : WeighLines(data, is_wanted))
    functions[line.first][line.second] = weights;
  std::multimap<Weight, uint32_t, std::greater<>> heaviest_first;
  for (const auto& [function, lines] : functions) {
    Weight sum = 0;
    for (const auto& [number, weights] : lines)
      sum = std::max(sum, weights.total);
    heaviest_first.emplace(sum, function);
  }
  std::string out;
  for (const auto& [weight, function] : heaviest_first)
    out += (out.empty() ? "" : "\n") +
           ListFunction(data, data.functions[function], functions[function]);
  return out;
}

}  // namespace tickwalk::internal
