#include "record/profile_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "analysis/named_stacks.h"
#include "base/guarded_call.h"
#include "formats/pyroscope.h"
#include "formats/replace_file.h"
#include "outside/deferred_suspension.h"
#include "views/format_table.h"
#include "views/summary.h"
#include "views/text_report.h"

namespace tickwalk::internal {

std::string ProfileWriter::PathOf(const std::string& output, int number) const {
  if (request_.every == 0) return output;
  return std::string(output).insert(output.size() - ExtensionOf(output).size(),
                                    fmt::format(".{:04}", number));
}

Status ProfileWriter::Prepare(const std::map<std::string, std::string>& tags) {
  for (const std::string& output : request_.outputs) {
    Format format = {};
    if (Status status = FormatOfPath(output, &format); !status.ok())
      return status;
    if (const Status status = CheckReplaceable(PathOf(output, 1)); !status.ok())
      return {status.code(), status.message() + ". Name another file with -o"};
  }
  if (request_.push_url.empty()) return {};
  const Status status = CheckTagsForPyroscope(tags);
  return status.ok() ? pusher_.Start({.url = request_.push_url,
                                      .unsent_folder = request_.unsent_folder})
                     : status;
}

bool ProfileWriter::is_busy() const {
  return saving_.valid() &&
         saving_.wait_for(Nanos()) != std::future_status::ready;
}

void ProfileWriter::Write(RawProfile raw) {
  AwaitSaving();
  // Shared, since starting a thread that fails would use a moved argument up.
  const auto save = [this, number = ++count_,
                     kept = std::make_shared<RawProfile>(std::move(raw))] {
    return Save(std::move(*kept), number);
  };
  try {
    const DeferredSuspension inherited_by_the_thread;
    saving_ = std::async(std::launch::async, save);
  } catch (const std::system_error&) {
    has_failed_ |= !save();  // No thread is to be had, so sampling must wait.
  }
}

void ProfileWriter::AwaitSaving() {
  if (saving_.valid() && !saving_.get()) has_failed_ = true;
}

void ProfileWriter::ReportPushes(bool is_last) {
  const PushStats stats = pusher_.stats();
  const uint64_t unsent = stats.kept + stats.dropped;
  if (std::exchange(unsent_reported_, unsent) != unsent)
    console_.Say(pusher_.status().message());
  if (is_last && unsent == 0 && !request_.is_quiet)
    console_.Say(fmt::format("profiles pushed: {}", stats.sent));
  if (is_last && unsent != 0)
    console_.Say(
        fmt::format("profiles pushed: {}, kept in '{}': {}, lost: {}, old ones "
                    "removed there for room: {}",
                    stats.sent, Printable(request_.unsent_folder), stats.kept,
                    stats.dropped, stats.removed));
}

bool ProfileWriter::Finish() {
  AwaitSaving();
  if (!request_.push_url.empty()) {
    static_cast<void>(pusher_.Stop());
    ReportPushes(/*is_last=*/true);
  }
  return !has_failed_;
}

bool ProfileWriter::Save(RawProfile raw, int number) {
  const Profile profile = std::move(raw).Name();
  if (request_.viewer != nullptr) {
    request_.viewer->Show(profile);
    return true;
  }
  std::string text =
      request_.is_quiet
          ? ""
          : "\n" + WriteBriefReport(ProfileData::Of(profile)) + "\n";
  if (request_.is_quiet) {
    std::vector<std::string> warnings = Warnings(ProfileData::Of(profile));
    for (const std::string& warning : warnings) {
      if (std::ranges::count(last_warnings_, warning) == 0)
        text += fmt::format("tickwalk: {}\n", warning);
    }
    last_warnings_ = std::move(warnings);
  }
  bool is_saved = true;
  for (const std::string& output : request_.outputs) {
    const std::string path = PathOf(output, number);
    const Status status = profile.Save(path);
    is_saved &= status.ok();
    if (!status.ok()) text += fmt::format("tickwalk: {}\n", status.message());
    if (status.ok() && !request_.is_quiet)
      text += fmt::format("tickwalk: wrote {}\n", Printable(path));
  }
  console_.Note(text);
  if (!request_.push_url.empty()) {
    static_cast<void>(pusher_.Push(profile));
    ReportPushes(/*is_last=*/false);
  }
  return is_saved;
}

}  // namespace tickwalk::internal
