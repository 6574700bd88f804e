#ifndef TICKWALK_TAGS_H_
#define TICKWALK_TAGS_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace tickwalk {

// Labels for a whole profile, such as {{"service_name", "shop"}}. It keeps a
// copy of their text. Start refuses more than 24, or more than 2 KiB in all.
// Plain data: signal-safe, and thread-safe while only read.
class Tags {
 public:
  constexpr Tags() noexcept = default;
  constexpr Tags(
      std::initializer_list<std::pair<std::string_view, std::string_view>>
          tags) noexcept {
    for (const auto& tag : tags) Set(tag.first, tag.second);
  }

  // A later value for a key takes the place of an earlier one.
  constexpr void Set(std::string_view key, std::string_view value) noexcept {
    Append(key);
    Append(value);
  }

  // Each key and then its value, both terminated.
  constexpr std::string_view text() const noexcept { return {text_, size_}; }
  constexpr bool has_overflowed() const noexcept { return has_overflowed_; }

 private:
  constexpr void Append(std::string_view part) noexcept {
    part = part.substr(0, part.find('\0'));
    has_overflowed_ = has_overflowed_ || part.size() >= sizeof text_ - size_;
    if (has_overflowed_) return;
    for (const char letter : part) text_[size_++] = letter;
    ++size_;
  }

  char text_[2048] = {};
  size_t size_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace tickwalk

#endif  // TICKWALK_TAGS_H_
