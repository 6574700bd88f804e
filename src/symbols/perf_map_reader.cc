#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "model/text_lines.h"
#include "symbols/code_file_reader.h"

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
  using CodeFileReader::CodeFileReader;

  void Read(std::string_view more, TimePoint written_after) override {
    since_ = written_after;
    for (const char letter : more) {
      const bool ends_line = letter == '\r' || letter == '\n';
      if (ends_line && !(letter == '\n' && previous_ == '\r')) EndLine();
      if (!ends_line && line_.size() < kMaxLine) line_ += letter;
      previous_ = letter;
    }
  }
  void Rewind() override {
    line_.clear();
    number_ = 0;
  }
  void Finish() override { EndLine(); }

 private:
  static constexpr auto kSource = AddressMap::CodeSource::kPerfMap;
  static constexpr size_t kMaxLine = 65'536;  // A longer name is cut.

  void EndLine() {
    ++number_;
    try {
      if (std::string_view rest = Trim(SkipByteOrderMark(line_));
          !rest.empty()) {
        const uint64_t start = TakeHex(rest);
        const uint64_t size = TakeHex(rest);
        // A map that is written anew repeats most of its lines.
        const AddressMap::Entry* known = map_.FindCode(
            kSource, static_cast<uintptr_t>(start), TimePoint::max());
        if (known == nullptr || known->range.begin != start ||
            known->range.size() != size || known->code->name != rest) {
          auto code = std::make_shared<CodeDescription>();
          code->name = rest;
          map_.AddCode(kSource, start, size,
                       {.range = {}, .since = since_, .code = std::move(code)});
        }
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

std::unique_ptr<CodeFileReader> MakePerfMapReader(AddressMap& map) {
  return std::make_unique<PerfMapReader>(map);
}

}  // namespace tickwalk::internal
