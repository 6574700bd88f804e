#include "views/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/blame.h"
#include "analysis/groups.h"
#include "analysis/name_pattern.h"
#include "base/guarded_call.h"
#include "formats/read_profile.h"
#include "formats/replace_file.h"
#include "model/heap_values.h"
#include "model/merge.h"
#include "symbols/symbolize.h"
#include "views/flame_graph.h"
#include "views/format_table.h"
#include "views/json_report.h"
#include "views/listings.h"
#include "views/summary.h"
#include "views/text_report.h"
#include "views/text_views.h"

namespace tickwalk::internal {
namespace {

namespace fs = std::filesystem;

class Report {
 public:
  Report(const ReportRequest& request, Console& console)
      : request_(request), console_(console) {}

  Status Run(bool* has_grown) {
    Status status = CheckRequest();
    if (status.ok()) status = Load(request_.inputs, &data_);
    if (status.ok() && has_base()) status = Load(request_.bases, &base_);
    if (status.ok() && has_base()) status = Comparison::Check(data_, base_);
    // Taken before the selection, so that a scaled comparison is one of shares.
    const double base_factor =
        request_.scales_base
            ? ScaleToEqual(data_.total_weight, base_.total_weight)
            : ScaleToUnit(data_, base_);
    if (status.ok()) status = selection_.FindFunctions({&data_, &base_});
    if (status.ok())
      status = CompileFunctionPattern(listed_pattern(), {&data_}, &listed_);
    if (status.ok()) status = Select(data_);
    if (status.ok() && has_base()) status = Select(base_);
    if (!status.ok()) return status;
    // A report that is printed holds the warnings itself.
    for (const ProfileData* data : {&data_, &base_}) {
      if (request_.outputs.empty()) break;
      for (const std::string& warning : Warnings(*data)) console_.Say(warning);
    }
    for (const std::string& warning : selection_.Unmatched())
      console_.Say(warning);
    if (listed_ && std::ranges::none_of(data_.functions, listed_,
                                        &ProfileData::Function::name))
      return Refusal(
          fmt::format("no function matches '{}'", Printable(listed_pattern())));
    if (has_base()) comparison_.emplace(data_, base_, base_factor);
    status = Write();
    return status.ok() && request_.fail_above ? Judge(has_grown) : status;
  }

 private:
  bool has_base() const { return !request_.bases.empty(); }
  // At most one of them is set.
  std::string listed_pattern() const {
    return request_.lines + request_.source + request_.instructions +
           request_.callers;
  }

  void ShowStep(const char* verb, const std::string& path) const {
    console_.ShowStep(verb + Printable(BaseName(path)).substr(0, 50));
  }

  Status CheckRequest() {
    if (Status status = selection_.Prepare(); !status.ok()) return status;
    if (!request_.grouping.empty() && !IsGrouping(request_.grouping)) {
      return Refusal(fmt::format("cannot group by '{}': use {}",
                                 Printable(request_.grouping), kGroupings));
    }
    for (const std::string& output : request_.outputs) {
      Format& format = formats_.emplace_back();
      if (Status status = FormatOfPath(output, &format); !status.ok())
        return status;
      if (has_base() && format != Format::kText && format != Format::kHtml)
        return Refusal("--base writes only .txt and .html");
      if (request_.scales_base && format != Format::kText)
        return Refusal("--scale writes only .txt");
      if ((!listed_pattern().empty() || !request_.grouping.empty()) &&
          format != Format::kText)
        return Refusal(
            "--lines writes only .txt, as do --annotate, --disassemble, "
            "--callers and --group-by");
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

  // Blame and the path are worked out from the wall clock's times, so those are
  // selected before another value is shown.
  bool shows_value_late() const {
    return request_.selection.is_critical_path || IsBlameValue(request_.value);
  }

  Status Show(const std::string& path, ProfileData& data) const {
    const Status status =
        request_.value.empty() ? Status() : ShowValue(data, request_.value);
    return status.ok()
               ? status
               : Refusal(fmt::format("cannot show '{}': {}", Printable(path),
                                     status.message()));
  }

  Status Select(ProfileData& data) {
    Status status = shows_value_late() ? Status() : selection_.ApplyTimes(data);
    return status.ok() ? selection_.Apply(data) : status;
  }

  Status ReadOne(const std::string& path, ProfileData* data) const {
    Status status = ReadProfileFile(path, data);
    return !status.ok() || shows_value_late() ? status : Show(path, *data);
  }

  Status Read(const std::vector<std::string>& paths, ProfileData* data) const {
    Merger merger;
    for (const std::string& path : paths) {
      ShowStep("Reading ", path);
      if (paths.size() == 1) return ReadOne(path, data);
      ProfileData part;
      if (Status status = ReadOne(path, &part); !status.ok()) return status;
      if (const Status status = merger.Add(part); !status.ok())
        return Refusal(
            fmt::format("at '{}': {}", Printable(path), status.message()));
    }
    *data = merger.Take();
    return {};
  }

  Status Load(const std::vector<std::string>& paths, ProfileData* data) {
    if (Status status = Read(paths, data); !status.ok()) return status;
    ShowStep("Naming ", paths.back());
    Symbolize(*data,
              std::vector<SymbolSource>(data->mappings.size(), symbols_));
    if (data->failure != nullptr)
      return {StatusCode::kSystemError, data->failure};
    const SelectionRequest& selected = request_.selection;
    if ((selected.from || selected.to || selected.is_critical_path) &&
        data->heap.interval != 0 &&
        (ShowsHeap(*data) || IsHeapValue(request_.value)))
      return Refusal(
          "the heap's values have no times, so --from, --to and "
          "--critical-path cannot select them. Record with --every, and "
          "compare its files with --base");
    if (shows_value_late()) {
      Status status = selection_.ApplyTimes(*data);
      if (status.ok()) status = Show(paths.back(), *data);
      if (!status.ok()) return status;
    }
    return {};
  }

  std::string Text() const {
    const ReportStyle style = {request_.keeps_plumbing, request_.is_full};
    if (!request_.callers.empty()) return WriteCallers(data_, listed_, style);
    if (!request_.lines.empty()) return WriteHotLines(data_, listed_);
    if (!request_.source.empty()) return WriteSourceListing(data_, listed_);
    if (listed_) return WriteInstructionListing(data_, listed_, symbols_);
    if (comparison_) return WriteComparison(*comparison_, request_.is_full);
    if (!request_.grouping.empty())
      return WriteGroupReport(data_, request_.grouping);
    return WriteTextReport(data_, style);
  }

  void Render(Format format, const ByteSink& sink) const {
    if (format == Format::kText) return sink(Text());
    if (!has_base()) return WriteFormat(data_, format, sink);
    sink(WriteFlameGraph(data_, &base_,
                         base_.total_weight != 0
                             ? Amount(data_, comparison_->base_total) /
                                   Amount(base_, base_.total_weight)
                             : 1));
  }

  Status Write() const {
    const std::string content =
        request_.is_json
            ? WriteJsonReport(data_, request_.grouping,
                              comparison_ ? &*comparison_ : nullptr)
        : formats_.empty() ? Text()
                           : "";
    if (!console_.Print(content))
      return {StatusCode::kIoError, "cannot write to standard output"};
    Status status;
    for (size_t i = 0; status.ok() && i < formats_.size(); ++i) {
      ShowStep("Writing ", request_.outputs[i]);
      status = ReplaceFile(request_.outputs[i], [&](const ByteSink& sink) {
        Render(formats_[i], sink);
      });
    }
    return status;
  }

  Status Judge(bool* has_grown) const {
    const Weight now = data_.total_weight;
    const Weight before = comparison_->base_total;
    // A mistyped filter must not pass for good news.
    if (now == 0 && before == 0)
      return Refusal("--fail-above has nothing to compare: both totals are 0");
    const double growth = Percent(now - before, before);
    *has_grown = before == 0 || growth > *request_.fail_above;
    if (*has_grown) {
      console_.Say(fmt::format(
          "the total grew {}, and --fail-above allows {}%{}",
          before != 0 ? fmt::format("by {:.1f}%", growth) : "from nothing",
          *request_.fail_above,
          comparison_->is_within_noise
              ? ". That is within sampling noise: record for longer"
              : ""));
    }
    return {};
  }

  const ReportRequest& request_;
  Console& console_;
  Selection selection_{request_.selection};
  std::vector<Format> formats_;
  NameFilter listed_;
  SymbolSource symbols_ = {.stable_path = {}, .image = {}, .may_fetch = true};
  ProfileData data_;
  ProfileData base_;
  std::optional<Comparison> comparison_;
};

}  // namespace

Status RunReport(const ReportRequest& request, Console& console,
                 bool* has_grown) {
  return Report(request, console).Run(has_grown);
}

}  // namespace tickwalk::internal
