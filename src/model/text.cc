#include "model/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>

namespace tickwalk::internal {

std::string Printable(std::string_view bytes) {
  if (std::ranges::all_of(bytes,
                          [](char byte) { return byte >= ' ' && byte <= '~'; }))
    return std::string(bytes);
  // fmt writes a string literal. Its quotes and backslashes are harmless as
  // they were, and leaving them keeps a second pass from changing the text.
  const std::string literal = fmt::format("{:?}", bytes);
  std::string text;
  for (size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && (literal[i + 1] == '\\' || literal[i + 1] == '"'))
      ++i;
    text += literal[i];
  }
  return text;
}

std::string BaseName(std::string_view path) {
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

bool StartsWithOneOf(std::string_view name, std::string_view starts) {
  for (size_t end = 0; !starts.empty();
       starts.remove_prefix(std::min(end + 1, starts.size()))) {
    end = std::min(starts.find('|'), starts.size());
    if (name.starts_with(starts.substr(0, end))) return true;
  }
  return false;
}

std::string ToHex(std::string_view bytes) {
  const auto* begin = reinterpret_cast<const uint8_t*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(begin, begin + bytes.size(), ""));
}

}  // namespace tickwalk::internal
