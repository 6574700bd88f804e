#include "analysis/short_name.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

// The length of the bracketed text that starts `text`, or 0 if it never closes.
size_t BracketedLength(std::string_view text) {
  const char close = text[0] == '<' ? '>' : ')';
  for (size_t i = 0, depth = 0; i < text.size(); ++i) {
    if (text[i] == text[0]) ++depth;
    if (text[i] == close && --depth == 0) return i + 1;
  }
  return 0;
}

}  // namespace

std::string ShortenName(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  constexpr size_t kMaxArguments = 12;
  std::string result;
  for (std::string_view rest = name; !rest.empty();) {
    size_t length = 1;
    // Brackets elsewhere are part of a name: `(*T).f` in Go, `<T as U>` in
    // Rust.
    const bool follows_name =
        !result.empty() &&
        std::string_view(" .:").find(result.back()) == std::string_view::npos;
    if (rest.starts_with(kAnonymous)) {
      length = kAnonymous.size();
    } else if (rest.starts_with("operator")) {
      length = rest.starts_with("operator()")
                   ? 10
                   : std::min(rest.find_first_not_of("<>=-", 8), rest.size());
      result += rest.substr(0, length);
    } else if (follows_name && (rest[0] == '(' || rest[0] == '<')) {
      length = BracketedLength(rest);
      if (length == 0) return std::string(name);
      if (rest[0] == '<')
        result += length <= kMaxArguments ? rest.substr(0, length) : "<...>";
      if (rest[0] == '(' && rest.substr(length).starts_with(" const"))
        length += 6;
    } else {
      result += rest[0];
    }
    rest.remove_prefix(length);
  }
  return result;
}

}  // namespace tickwalk::internal
