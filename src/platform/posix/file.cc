#include "platform/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "platform/hints.h"
#include "platform/posix/descriptor.h"
#include "platform/posix/write_guard.h"

namespace tickwalk::internal {
namespace {

std::error_code LastError() { return {errno, std::generic_category()}; }

std::error_code WriteAll(int file, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(file, content.data(), content.size());
    if (written < 0 && errno != EINTR) return LastError();
    if (written > 0) content.remove_prefix(static_cast<size_t>(written));
  }
  return {};
}

}  // namespace

std::error_code WriteFile(const std::filesystem::path& path,
                          const ByteSource& content, bool is_new) {
  const Descriptor file(
      open(path.c_str(), O_WRONLY | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0),
           0666));
  if (!file) return LastError();
  const WriteGuard guard;
  std::error_code error;
  uint64_t size = 0;
  uint64_t started = 0;
  content([&](std::string_view piece) {
    if (!error) error = WriteAll(file.number(), piece);
    constexpr uint64_t kStep = 8 << 20;
    for (size += piece.size(); size - started >= kStep; started += kStep)
      StartWritingToDisk(file.number(), started, kStep);
  });
  // EINVAL: this file system has nothing to flush.
  return error || fsync(file.number()) == 0 || errno == EINVAL ? error
                                                               : LastError();
}

std::error_code CheckWritable(const std::filesystem::path& path) {
  return access(path.c_str(), W_OK) == 0 ? std::error_code() : LastError();
}

}  // namespace tickwalk::internal
