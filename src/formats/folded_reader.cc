#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "formats/folded.h"
#include "formats/input_limits.h"
#include "model/text_lines.h"

namespace tickwalk::internal {
namespace {

// Removes the number that ends the line. Unset, and no change, if none does.
std::optional<double> TakeCount(std::string_view& line) {
  const size_t gap = line.find_last_of(kBlanks);
  double count = -1;
  const char* end = line.data() + line.size();
  if (gap == std::string_view::npos ||
      std::from_chars(line.data() + gap + 1, end, count).ptr != end ||
      !(count >= 0))
    return std::nullopt;
  line = Trim(line.substr(0, gap));
  return count;
}

// Calls `visit` with each line's stack and count. `*number` follows the lines.
template <typename Visitor>
void ForEachLine(std::string_view text, size_t* number, Visitor visit) {
  constexpr double kMaxCount = 1e15;
  for (*number = 1; !text.empty(); ++*number) {
    std::string_view line = Trim(TakeLine(text));
    if (line.empty() || line.starts_with("# ")) continue;
    // A function's name can start with '#' too, as a private one's in
    // JavaScript.
    const std::optional<double> count = TakeCount(line);
    if (!count && line.starts_with('#')) continue;
    if (!count) {
      throw std::runtime_error(
          "expected 'outer;inner COUNT', but the line does not end in a count");
    }
    if (*count > kMaxCount) throw std::runtime_error("the count is too large");
    visit(line, *count);
  }
}

// Finds the power of ten that makes every count a whole number.
class ScaleFinder {
 public:
  void Add(double count) {
    total_ += count;
    while (scale_ < 1e15 && std::abs(std::round(count * scale_) -
                                     count * scale_) > 1e-12 * count * scale_)
      scale_ *= 10;
  }
  Weight scale() const {
    auto scale = static_cast<Weight>(scale_);
    while (scale > 1 && total_ * static_cast<double>(scale) > 1e15) scale /= 10;
    return scale;
  }

 private:
  double total_ = 0;
  double scale_ = 1;
};

void ReadStack(std::string_view text, LimitedEditor& editor,
               std::vector<uint32_t>& stack) {
  stack.clear();
  while (!text.empty()) {
    const std::string_view name = text.substr(0, text.find(';'));
    text.remove_prefix(std::min(name.size() + 1, text.size()));
    if (Trim(name).empty()) continue;
    stack.push_back(editor.LocationCharged(Trim(name)));
    CheckStackDepth(stack.size());
  }
  std::reverse(stack.begin(), stack.end());
}

}  // namespace

Status ReadFolded(std::string_view text, ProfileData* data) {
  size_t number = 0;
  try {
    ScaleFinder scales;
    bool has_two_counts = true;
    ForEachLine(text, &number, [&](std::string_view stack, double count) {
      scales.Add(count);
      has_two_counts = has_two_counts && TakeCount(stack);
    });
    data->quantity = {"weight", "count", scales.scale()};
    data->period = 0;
    data->source = "folded stacks";
    data->has_loss_counts = false;
    LimitedEditor editor(*data);
    std::vector<uint32_t> stack;
    ForEachLine(text, &number, [&](std::string_view frames, double count) {
      ReadStack(frames, editor, stack);
      editor.AddChecked(
          stack, {}, 0,
          std::llround(count * static_cast<double>(data->quantity.scale)));
    });
    if (has_two_counts && !data->samples.empty()) {
      data->warnings.emplace_back(
          "every line ends in two counts, as difffolded.pl writes them, and "
          "the first was read as part of a name. To compare, use `tickwalk "
          "report NEW --base OLD`");
    }
  } catch (const std::runtime_error& error) {
    return {StatusCode::kInvalidArgument,
            fmt::format("at line {}: {}", number, error.what())};
  }
  return {};
}

}  // namespace tickwalk::internal
