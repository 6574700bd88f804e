// Text as people and editors really save it.
#ifndef TICKWALK_MODEL_TEXT_LINES_H_
#define TICKWALK_MODEL_TEXT_LINES_H_

#include <algorithm>
#include <string_view>

namespace tickwalk::internal {

inline constexpr char kBlanks[] = " \t";

inline std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Call it on every line, since files get joined.
inline std::string_view SkipByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

// Takes the first line, and whichever of LF, CRLF and CR ends it.
inline std::string_view TakeLine(std::string_view& text) {
  const auto end = std::find_if(text.begin(), text.end(), [](char letter) {
    return letter == '\r' || letter == '\n';
  });
  const std::string_view line(text.begin(), end);
  text = {end, text.end()};
  text.remove_prefix(
      text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return SkipByteOrderMark(line);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_TEXT_LINES_H_
