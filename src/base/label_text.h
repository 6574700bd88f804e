// The text of SampleLabels: each key and then its value, both terminated.
#ifndef TICKWALK_BASE_LABEL_TEXT_H_
#define TICKWALK_BASE_LABEL_TEXT_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tickwalk::internal {

// Takes the first part off the text. Signal-safe.
inline std::string_view TakeTerminated(std::string_view& text) {
  const std::string_view part = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

// Passes on each key and its value, innermost scope first. Signal-safe.
template <typename Visit>
void ForEachLabel(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const std::string_view key = TakeTerminated(text);
    visit(key, TakeTerminated(text));
  }
}

using SpanId = uint64_t;  // Random, and of 56 bits. 0 is none.
using SpanIds = std::vector<SpanId>;

// An open span is a label with a key of one control character. Its value is its
// id, seven bits a byte, and then its name. Signal-safe.
struct SpanLabel {
  static constexpr char kKey[] = "\1";
  static constexpr size_t kIdSize = 8;
  static constexpr size_t kMaxName = 31;
  static constexpr size_t kMaxSize = sizeof kKey + kIdSize + kMaxName + 1;
  static constexpr int kIdBits = 7 * kIdSize;

  static std::optional<SpanLabel> Read(std::string_view key,
                                       std::string_view value) {
    if (key != kKey || value.size() < kIdSize) return std::nullopt;
    SpanLabel label = {0, value.substr(kIdSize)};
    for (size_t i = 0; i < kIdSize; ++i)
      label.id |= SpanId{static_cast<uint8_t>(value[i]) & 0x7fU} << 7 * i;
    return label;
  }
  // Returns the size, which is at most kMaxSize.
  size_t Write(char* text) const {
    char* end = std::copy_n(kKey, sizeof kKey, text);
    for (size_t i = 0; i < kIdSize; ++i)
      *end++ = static_cast<char>(id >> 7 * i | 0x80);
    for (size_t i = 0; i < std::min(name.size(), kMaxName) && name[i] != '\0';
         ++i)
      *end++ = name[i];
    *end++ = '\0';
    return static_cast<size_t>(end - text);
  }

  SpanId id = 0;
  std::string_view name;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_LABEL_TEXT_H_
