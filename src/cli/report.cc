#include "cli/report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <regex>

#include "base/guarded_call.h"
#include "formats/flame_graph.h"
#include "formats/format_table.h"
#include "formats/named_stacks.h"
#include "formats/text_views.h"
#include "profile/symbolize.h"
#include "profiler/read_profile.h"
#include "profiler/replace_file.h"

namespace tickwalk::internal {
namespace {

namespace fs = std::filesystem;

// Shows the step under way on a terminal, and clears it afterwards.
class Progress {
 public:
  Progress(const char* verb, const std::string& subject) {
    if (is_terminal_)
      std::cerr << verb << ' ' << Printable(BaseName(subject)).substr(0, 50)
                << "..." << std::flush;
  }
  ~Progress() {
    if (is_terminal_) std::cerr << "\r\x1b[K" << std::flush;
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

// Leaves `filter` unset if there is no pattern.
Status Compile(const std::string& pattern, NameFilter* filter) try {
  // std::regex recurses for each letter, so a very long name is cut.
  constexpr size_t kMaxMatched = 2000;
  if (pattern.empty()) return {};
  *filter = [expression = std::regex(pattern)](const std::string& name) {
    return std::regex_search(name.substr(0, kMaxMatched), expression);
  };
  return {};
} catch (const std::regex_error& error) {
  return Refusal(fmt::format("'{}' is not a regular expression: {}",
                             Printable(pattern), error.what()));
}

// Keeps the samples whose stacks do, or do not, hold a matching function.
void KeepSamples(ProfileData& data, const NameFilter& filter,
                 bool if_matching) {
  if (!filter) return;
  std::vector<bool> matches;
  for (const ProfileData::Function& function : data.functions)
    matches.push_back(filter(function.name));
  const auto location_matches = [&](uint32_t location) {
    const std::vector<ProfileData::Line>& lines =
        data.locations[location].lines;
    return std::any_of(
        lines.begin(), lines.end(),
        [&](const ProfileData::Line& line) { return matches[line.function]; });
  };
  std::vector<ProfileData::Sample> kept;
  std::vector<uint32_t> new_index;
  const uint64_t samples_before = data.stats.samples;
  for (const ProfileData::Sample& sample : data.samples) {
    const SequenceTable::Sequence stack = data.stacks[sample.stack];
    const bool stays = std::any_of(stack.begin(), stack.end(),
                                   location_matches) == if_matching;
    new_index.push_back(stays ? static_cast<uint32_t>(kept.size())
                              : UINT32_MAX);
    if (stays) kept.push_back(sample);
    data.stats.samples -= stays ? 0 : sample.ticks;
    data.stats.sampled_time -= stays ? Nanos() : sample.weight;
  }
  data.samples = std::move(kept);
  for (ProfileData::Tick& tick : data.timeline)
    tick.sample = new_index[tick.sample];
  std::erase_if(data.timeline, [](const ProfileData::Tick& tick) {
    return tick.sample == UINT32_MAX;
  });
  // The summary's shares describe the recording, so they stay as they were.
  const double part = samples_before != 0
                          ? static_cast<double>(data.stats.samples) /
                                static_cast<double>(samples_before)
                          : 0;
  for (uint64_t* count :
       {&data.stats.lost_samples, &data.stats.spoiled_samples,
        &data.stats.truncated_samples, &data.stats.guessed_samples}) {
    *count =
        static_cast<uint64_t>(std::llround(part * static_cast<double>(*count)));
  }
}

class Report {
 public:
  explicit Report(const ReportRequest& request) : request_(request) {}

  Status Run() {
    Status status = CheckRequest();
    if (status.ok()) status = Load(request_.input, &data_);
    if (status.ok() && has_base()) status = Load(request_.base, &base_);
    if (!status.ok()) return status;
    if (has_base() && base_.has_time != data_.has_time)
      return Refusal(
          "one profile has times and the other only counts; convert both to "
          ".folded");
    if (lines_ && std::none_of(data_.functions.begin(), data_.functions.end(),
                               [this](const auto& function) {
                                 return lines_(function.name);
                               })) {
      return Refusal(
          fmt::format("no function matches '{}'", Printable(request_.lines)));
    }
    return Write();
  }

 private:
  bool has_base() const { return !request_.base.empty(); }

  Status CheckRequest() {
    for (const auto& [pattern, filter] : {std::pair(&request_.focus, &focus_),
                                          {&request_.ignore, &ignore_},
                                          {&request_.lines, &lines_}}) {
      if (Status status = Compile(*pattern, filter); !status.ok())
        return status;
    }
    for (const std::string& output : request_.outputs) {
      Format& format = formats_.emplace_back();
      if (Status status = FormatOfPath(output, &format); !status.ok())
        return status;
      if (has_base() && format != Format::kText && format != Format::kHtml)
        return Refusal("--base writes only .txt and .html");
      if (lines_ && format != Format::kText)
        return Refusal("--lines writes only .txt");
    }
    for (const std::string& folder : request_.symbol_folders) {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
               folder, fs::directory_options::skip_permission_denied)) {
        symbols_.candidates.push_back(entry.path().string());
      }
    }
    std::sort(symbols_.candidates.begin(), symbols_.candidates.end());
    return {};
  }

  Status Load(const std::string& path, ProfileData* data) {
    {
      const Progress progress("Reading", path);
      if (Status status = ReadProfileFile(path, data); !status.ok())
        return status;
    }
    std::vector<std::string> unnamed;
    {
      const Progress progress("Naming", path);
      unnamed = Symbolize(
          *data, std::vector<SymbolSource>(data->mappings.size(), symbols_));
    }
    for (const std::string& module : unnamed) {
      std::cerr << "tickwalk: no file has the build id of " << Printable(module)
                << "; name a folder that does with --symbols\n";
    }
    KeepSamples(*data, focus_, true);
    KeepSamples(*data, ignore_, false);
    return {};
  }

  Status Render(Format format, std::string* out) const {
    if (lines_) {
      *out = WriteHotLines(data_, lines_);
    } else if (has_base()) {
      *out = format == Format::kHtml ? WriteFlameGraph(data_, &base_)
                                     : WriteComparison(data_, base_);
    } else {
      return WriteFormat(data_, format, out);
    }
    return {};
  }

  Status Write() const {
    std::string content;
    Status status =
        formats_.empty() ? Render(Format::kText, &content) : Status();
    if (!(std::cout << content << std::flush))
      return {StatusCode::kIoError, "cannot write to standard output"};
    for (size_t i = 0; status.ok() && i < formats_.size(); ++i) {
      const Progress progress("Writing", request_.outputs[i]);
      status = Render(formats_[i], &content);
      if (status.ok()) status = ReplaceFile(request_.outputs[i], content);
    }
    return status;
  }

  const ReportRequest& request_;
  std::vector<Format> formats_;
  NameFilter focus_;
  NameFilter ignore_;
  NameFilter lines_;
  SymbolSource symbols_;
  ProfileData data_;
  ProfileData base_;
};

}  // namespace

Status RunReport(const ReportRequest& request) { return Report(request).Run(); }

}  // namespace tickwalk::internal
