// Files through the standard library alone.
#include "platform/file.h"

#include <cerrno>
#include <fstream>

namespace tickwalk::internal {
namespace {

std::error_code Write(const std::filesystem::path& path,
                      std::ios::openmode mode, const ByteSource& content) {
  errno = 0;
  std::ofstream file(path, std::ios::binary | mode);
  content([&file](std::string_view piece) {
    file.write(piece.data(), static_cast<std::streamsize>(piece.size()));
  });
  file.close();
  return file ? std::error_code()
              : std::error_code(errno != 0 ? errno : EIO,
                                std::generic_category());
}

}  // namespace

std::error_code WriteFile(const std::filesystem::path& path,
                          const ByteSource& content, bool /*is_new*/) {
  return Write(path, std::ios::trunc, content);
}

std::error_code CheckWritable(const std::filesystem::path& path) {
  return Write(path, std::ios::app, [](const ByteSink&) {});
}

}  // namespace tickwalk::internal
