#include "formats/replace_file.h"

#include <fmt/format.h>

#include <system_error>

#include "base/clock.h"
#include "model/text.h"
#include "platform/file.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {
namespace {

namespace fs = std::filesystem;

// Follows links even to a file that is not there yet.
fs::path FollowLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

// Removes the file if it is still there, however the writing has ended.
struct TemporaryFile {
  ~TemporaryFile() {
    std::error_code ignored;
    fs::remove(path, ignored);
  }
  fs::path path;
};

// With no content it only checks, and replaces nothing.
std::error_code Replace(const fs::path& path, const ByteSource& content) {
  std::error_code error;
  const fs::file_status older = fs::status(path, error);
  if (error && older.type() != fs::file_type::not_found) return error;
  if (fs::is_directory(older))
    return std::make_error_code(std::errc::is_a_directory);
  // A device or a pipe has nothing to keep, and must not be renamed over.
  if (fs::is_other(older))
    return content ? WriteFile(path, content, /*is_new=*/false)
                   : CheckWritable(path);
  if (const std::error_code denied =
          fs::exists(older) ? CheckWritable(path) : std::error_code())
    return denied;

  const fs::path target = FollowLinks(path);
  const TemporaryFile temporary = {
      target.parent_path() /
      fmt::format(".tickwalk-{}-{:x}", CurrentThreadId(),
                  Clock::now().time_since_epoch().count())};
  std::error_code ignored;
  error = WriteFile(
      temporary.path, content ? content : [](const ByteSink&) {},
      /*is_new=*/true);
  if (!error && fs::exists(older))
    fs::permissions(temporary.path, older.permissions(), ignored);
  if (!error && content) fs::rename(temporary.path, target, error);
  return error;
}

Status ToStatus(const fs::path& path, std::error_code error) {
  if (!error) return {};
  return {StatusCode::kIoError,
          fmt::format("cannot write '{}': {}", Printable(path.string()),
                      error.message())};
}

}  // namespace

Status ReplaceFile(const fs::path& path, const ByteSource& content) {
  return ToStatus(path, Replace(path, content));
}

Status CheckReplaceable(const fs::path& path) {
  return ToStatus(path, Replace(path, nullptr));
}

}  // namespace tickwalk::internal
