// The text of SampleLabels: each key and then its value, both terminated.
#ifndef TICKWALK_BASE_LABEL_TEXT_H_
#define TICKWALK_BASE_LABEL_TEXT_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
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
    uint64_t bytes = 0;
    std::memcpy(&bytes, value.data(), kIdSize);
    for (size_t i = 0; i < kIdSize; ++i)
      label.id |= (bytes >> 8 * i & 0x7f) << 7 * i;
    return label;
  }
  // Returns the size, which is at most kMaxSize.
  size_t Write(char* text) const {
    // Three steps move each group of seven bits into a byte of its own.
    uint64_t bytes = (id & 0xfffffff) | (id >> 28 & 0xfffffff) << 32;
    bytes = (bytes & 0x3fff00003fff) | (bytes & 0xfffc0000fffc000) << 2;
    bytes = (bytes & 0x7f007f007f007f) | (bytes & 0x3f803f803f803f80) << 1 |
            0x8080808080808080;
    std::memcpy(text, kKey, sizeof kKey);
    std::memcpy(text + sizeof kKey, &bytes, kIdSize);
    char* end = text + sizeof kKey + kIdSize;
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
