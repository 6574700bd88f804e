#ifndef TICKWALK_FORMATS_REPLACE_FILE_H_
#define TICKWALK_FORMATS_REPLACE_FILE_H_

#include <filesystem>

#include "base/byte_sink.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Writes beside `path` and renames, so that an older file is replaced whole or
// not at all. It keeps that file's permissions, and a link to it.
Status ReplaceFile(const std::filesystem::path& path,
                   const ByteSource& content);

// Whether ReplaceFile could write there now. It changes nothing.
Status CheckReplaceable(const std::filesystem::path& path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_REPLACE_FILE_H_
