#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "cli/record/code_file_reader.h"
#include "formats/text_lines.h"

namespace tickwalk::internal {
namespace {

uint64_t TakeHex(std::string_view& line) {
  std::string_view word = line.substr(0, line.find_first_of(kBlanks));
  line = Trim(line.substr(word.size()));
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  uint64_t value = 0;
  const char* end = word.data() + word.size();
  const auto result = std::from_chars(word.data(), end, value, 16);
  if (result.ec != std::errc() || result.ptr != end || line.empty())
    throw std::runtime_error(
        "expected 'START SIZE name', with the numbers in hex");
  return value;
}

class PerfMapReader final : public CodeFileReader {
 public:
  void Read(std::string_view more, TimePoint written_after) override {
    since_ = written_after;
    for (const char letter : more) {
      const bool ends_line = letter == '\r' || letter == '\n';
      if (ends_line && !(letter == '\n' && previous_ == '\r')) EndLine();
      if (!ends_line && line_.size() < kMaxLine) line_ += letter;
      previous_ = letter;
    }
  }
  void Finish() override { EndLine(); }

 private:
  static constexpr size_t kMaxLine = 65'536;  // A longer name is cut.

  void EndLine() {
    ++number_;
    try {
      if (std::string_view rest = Trim(SkipByteOrderMark(line_));
          !rest.empty()) {
        const uint64_t start = TakeHex(rest);
        const uint64_t size = TakeHex(rest);
        auto code = std::make_shared<CodeDescription>();
        code->name = rest;
        history_.Add(start, size, since_, std::move(code));
      }
    } catch (const std::runtime_error& error) {
      if (fault_.empty())
        fault_ = fmt::format("at line {}: {}", number_, error.what());
    }
    line_.clear();
  }

  std::string line_;
  char previous_ = 0;
  size_t number_ = 0;
  TimePoint since_;
};

}  // namespace

std::unique_ptr<CodeFileReader> MakePerfMapReader() {
  return std::make_unique<PerfMapReader>();
}

}  // namespace tickwalk::internal
