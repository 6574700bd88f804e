#ifndef TICKWALK_PLATFORM_FILE_H_
#define TICKWALK_PLATFORM_FILE_H_

#include <filesystem>
#include <system_error>

#include "base/byte_sink.h"

namespace tickwalk::internal {

// Returns once `content` is on disk. `is_new` says whether the file must not
// exist, or must.
std::error_code WriteFile(const std::filesystem::path& path,
                          const ByteSource& content, bool is_new);

// Why an existing file may not be written, if it may not.
std::error_code CheckWritable(const std::filesystem::path& path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_FILE_H_
