#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "base/guarded_call.h"
#include "formats/input_limits.h"
#include "formats/perf_script.h"
#include "model/text.h"
#include "model/text_lines.h"

namespace tickwalk::internal {
namespace {

std::string_view TakeWord(std::string_view& text) {
  text = Trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = Trim(text.substr(word.size()));
  return word;
}

std::optional<uint64_t> ParseNumber(std::string_view word, int base = 10) {
  uint64_t number = 0;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, number, base);
  return stop == end && error == std::errc() ? std::optional(number)
                                             : std::nullopt;
}

// Seconds with a fraction, and a colon.
bool IsTime(std::string_view word) {
  const size_t point = word.find('.');
  return word.ends_with(':') && point != std::string_view::npos &&
         ParseNumber(word.substr(0, point)) &&
         ParseNumber(word.substr(point + 1, word.size() - point - 2));
}

struct Heading {
  ProfileData::Context context;
  std::optional<uint64_t> period;
  std::string_view event;
  std::string_view rest;  // The only frame, if no stacks were recorded.
};

// "NAME [PID/]TID [[CPU]] TIME: [PERIOD] [EVENT:] ...". A name may hold spaces,
// so the time is what places the other fields.
std::optional<Heading> ParseHeading(std::string_view line) {
  std::string_view rest = line;
  std::string_view ids;
  for (std::string_view word; !IsTime(word = TakeWord(rest));) {
    if (word.empty()) return std::nullopt;
    if (!word.starts_with('[')) ids = word;
  }
  const size_t slash = ids.find('/');
  const std::string_view thread = ids.substr(slash + 1);
  // perf prints -1 for a thread that had already ended.
  if (!ParseNumber(thread) && thread != "-1") return std::nullopt;
  Heading heading;
  heading.context.thread = ParseNumber(thread).value_or(0);
  heading.context.thread_name = Trim({line.data(), ids.data()});
  if (slash != std::string_view::npos)
    heading.context.process = ParseNumber(ids.substr(0, slash)).value_or(0);
  heading.rest = rest;
  std::string_view word = TakeWord(rest);
  if ((heading.period = ParseNumber(word))) {
    heading.rest = rest;
    word = TakeWord(rest);
  }
  if (word.ends_with(':')) {
    heading.event = word.substr(0, word.size() - 1);
    heading.rest = rest;
  }
  return heading;
}

// "ADDRESS SYMBOL[+0xOFFSET] (MODULE)". Empty if the line is no frame.
std::string ParseFrame(std::string_view line) {
  if (!ParseNumber(TakeWord(line), 16)) return {};
  constexpr std::string_view kDeleted = " (deleted))";
  const size_t open = line.rfind(" (", line.ends_with(kDeleted)
                                           ? line.size() - kDeleted.size() - 1
                                           : std::string_view::npos);
  std::string_view module;
  if (line.ends_with(')') && open != std::string_view::npos) {
    module = line.substr(open + 2, line.size() - open - 3);
    line = line.substr(0, open);
  }
  line = line.substr(0, line.rfind("+0x"));
  if (!line.empty() && line != ProfileData::kUnknownName)
    return std::string(line);
  return module.starts_with('/') ? '[' + BaseName(module) + ']'
                                 : ProfileData::kUnknownName;
}

class PerfScriptReader {
 public:
  explicit PerfScriptReader(ProfileData& data) : data_(data), editor_(data) {
    data.period = 0;
    data.source = "Linux perf";
    data.has_loss_counts = false;
  }

  void ReadLine(std::string_view line) {
    if (line.empty()) return;
    if (std::optional<Heading> heading = ParseHeading(line)) {
      AddSample();
      heading_ = std::move(heading);
      AddFrame(heading_->rest);
    } else if (!AddFrame(line) && !line.starts_with('#') &&
               line.find(':') == std::string_view::npos &&
               !line.ends_with(']')) {
      // The lines that pass are comments, and the places that `-F +srcline`
      // adds.
      throw std::runtime_error(
          "it looks like the output of `perf script`, but this line is neither "
          "a sample nor a frame");
    }
  }

  void Finish() {
    AddSample();
    if (has_other_events_) {
      data_.warnings.push_back(fmt::format(
          "the file has several events, and only {} was read. Choose another "
          "with `perf script --per-event-dump`",
          *event_));
    }
    RecountStats(data_);
  }

 private:
  bool AddFrame(std::string_view line) {
    const std::string name = ParseFrame(line);
    if (name.empty()) return false;
    stack_.push_back(editor_.LocationCharged(name));
    CheckStackDepth(stack_.size());
    return true;
  }

  // The clock events count nanoseconds. Others keep their own name and count.
  void ChooseEvent(const Heading& first) {
    event_ = first.event;
    const bool is_clock = first.event.starts_with("cpu-clock") ||
                          first.event.starts_with("task-clock");
    if (is_clock && first.period) return;
    data_.quantity = {first.period && !first.event.empty()
                          ? std::string(first.event)
                          : "samples",
                      "count"};
  }

  void AddSample() {
    if (heading_ && !event_) ChooseEvent(*heading_);
    if (heading_ && heading_->event == *event_) {
      const uint64_t weight = heading_->period.value_or(1);
      if (weight > kMaxTotalWeight)
        throw std::runtime_error("the period is too large");
      editor_.AddChecked(stack_, heading_->context, 1,
                         static_cast<Weight>(weight));
    } else if (heading_) {
      has_other_events_ = true;
    }
    stack_.clear();
  }

  ProfileData& data_;
  LimitedEditor editor_;
  std::optional<std::string_view> event_;
  bool has_other_events_ = false;
  std::optional<Heading> heading_;  // These two are of the sample being read.
  std::vector<uint32_t> stack_;
};

}  // namespace

bool IsPerfScript(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = Trim(TakeLine(text));
    if (!line.empty() && !line.starts_with('#'))
      return ParseHeading(line).has_value();
  }
  return false;
}

Status ReadPerfScript(std::string_view text, ProfileData* data) {
  size_t number = 0;
  try {
    PerfScriptReader reader(*data);
    while (!text.empty()) {
      ++number;
      reader.ReadLine(Trim(TakeLine(text)));
    }
    reader.Finish();
  } catch (const std::runtime_error& error) {
    return Refusal(fmt::format("at line {}: {}", number, error.what()));
  }
  return {};
}

}  // namespace tickwalk::internal
