#ifndef TICKWALK_CLI_SCREEN_H_
#define TICKWALK_CLI_SCREEN_H_

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace tickwalk::internal {

// The whole terminal, until it is destroyed. Meanwhile all that this process
// and its children write to the terminal is kept, and shown afterwards.
class Screen {
 public:
  static constexpr int kEnter = '\n';
  static constexpr int kEscape = 0x1b;
  static constexpr int kErase = 0x7f;

  Screen();
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  // False if the terminal's type is not known.
  bool is_open() const { return screen_ != nullptr; }
  // Returns whether it has changed.
  bool FollowSize();
  size_t height() const;
  void Draw(const std::vector<std::string>& lines,
            const std::string& last_line);
  // One byte of what was typed. It does not wait.
  std::optional<int> TakeKey();

 private:
  FILE* terminal_ = nullptr;
  FILE* keyboard_ = nullptr;
  FILE* kept_output_ = nullptr;
  void* screen_ = nullptr;  // The library's header has macros with common
                            // names, so its type stays out of this one.
  int streams_[3] = {-1, -1, -1};  // Copies of those that were replaced.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_SCREEN_H_
