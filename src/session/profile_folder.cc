#include "session/profile_folder.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/guarded_call.h"
#include "formats/replace_file.h"
#include "model/profile_data.h"
#include "model/text.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

namespace fs = std::filesystem;

// The names sort by time.
std::string NewName() {
  const auto now = std::chrono::system_clock::now();
  return fmt::format(
      "tickwalk-{:%Y%m%dT%H%M%S}.{:06}Z-{}.pb.gz",
      fmt::gmtime(std::chrono::system_clock::to_time_t(now)),
      now.time_since_epoch() / std::chrono::microseconds(1) % 1'000'000,
      CurrentProcessId());
}

bool IsOwnName(const std::string& name) {
  return name.starts_with("tickwalk-2") && name.ends_with(".pb.gz") &&
         name.find("Z-") ==
             std::string_view("tickwalk-YYYYmmddTHHMMSS.ffffff").size();
}

}  // namespace

ProfileFolder::ProfileFolder(const fs::path& path, size_t max_files,
                             uint64_t max_bytes)
    : path_(path.empty() ? path : fs::absolute(path)),
      max_files_(max_files),
      max_bytes_(max_bytes) {}

Status ProfileFolder::Prepare() {
  if (max_files_ == 0) return Refusal("max_files must be 1 or more");
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error) return CheckReplaceable(path_ / NewName());
  return {StatusCode::kIoError,
          fmt::format("cannot make the folder '{}': {}",
                      Printable(path_.string()), error.message())};
}

size_t ProfileFolder::RemoveOldFiles() const {
  std::map<fs::path, uint64_t, std::greater<>> sizes;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(path_, error)) {
    const uint64_t size = file.file_size(error);
    if (!error && IsOwnName(file.path().filename().string()))
      sizes[file.path()] = size;
  }
  size_t count = 0;
  size_t removed = 0;
  uint64_t bytes = 0;
  for (const auto& [path, size] : sizes) {
    bytes += size;
    // The newest is kept whatever its size.
    if (++count > 1 && (count > max_files_ || bytes > max_bytes_))
      removed += fs::remove(path, error) ? 1 : 0;
  }
  return removed;
}

Status ProfileFolder::Write(std::string_view file, size_t* removed) const {
  Status status = ReplaceFile(path_ / NewName(),
                              [file](const ByteSink& sink) { sink(file); });
  if (status.ok()) *removed = RemoveOldFiles();
  return status;
}

Status ProfileFolder::Save(const Profile& profile) {
  constexpr int kMaxFailures = 10;
  if (failures_ == kMaxFailures) {
    dropped_time_ += std::exchange(unsaved_, {}).stats().duration;
    failures_ = 0;
  }
  Status status = GuardedCall([&] {
    return Profile::Merge({unsaved_, profile}, &unsaved_);
  });
  if (!status.ok()) {
    dropped_time_ += profile.stats().duration;
    return status;
  }
  ++failures_;
  Profile saved = unsaved_;
  if (dropped_time_ != Nanos()) {
    ProfileData noted = ProfileData::Of(unsaved_);
    noted.warnings.push_back(
        fmt::format("the profiles of {:.3f} s before this one could not be "
                    "saved, and were dropped",
                    std::chrono::duration<double>(dropped_time_).count()));
    saved = ProfileData::Wrap(std::move(noted));
  }
  if (status = saved.Save(path_ / NewName()); !status.ok()) return status;
  unsaved_ = {};
  failures_ = 0;
  dropped_time_ = {};
  RemoveOldFiles();
  return {};
}

}  // namespace tickwalk::internal
