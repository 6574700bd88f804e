#ifndef TICKWALK_FORMATS_FORMAT_TABLE_H_
#define TICKWALK_FORMATS_FORMAT_TABLE_H_

#include <filesystem>
#include <string>

#include "profile/profile_data.h"
#include "tickwalk/profile.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// By the path's extension, in any case of letters.
Status FormatOfPath(const std::filesystem::path& path, Format* format);
// That extension, or empty.
std::string_view ExtensionOf(const std::filesystem::path& path);

Status WriteFormat(const ProfileData& data, Format format, std::string* out);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_FORMAT_TABLE_H_
