// Files through the standard library alone.
#include "platform/file.h"

#include <cerrno>
#include <fstream>

namespace tickwalk::internal {
namespace {

std::error_code Write(const std::filesystem::path& path,
                      std::ios::openmode mode, std::string_view content) {
  errno = 0;
  std::ofstream file(path, std::ios::binary | mode);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  return file ? std::error_code()
              : std::error_code(errno != 0 ? errno : EIO,
                                std::generic_category());
}

}  // namespace

std::error_code WriteFile(const std::filesystem::path& path,
                          std::string_view content, bool /*is_new*/) {
  return Write(path, std::ios::trunc, content);
}

std::error_code CheckWritable(const std::filesystem::path& path) {
  return Write(path, std::ios::app, {});
}

}  // namespace tickwalk::internal
