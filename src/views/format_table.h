#ifndef TICKWALK_VIEWS_FORMAT_TABLE_H_
#define TICKWALK_VIEWS_FORMAT_TABLE_H_

#include <filesystem>
#include <functional>
#include <string>

#include "base/byte_sink.h"
#include "model/profile_data.h"
#include "tickwalk/profile.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// By the path's extension, in any case of letters.
Status FormatOfPath(const std::filesystem::path& path, Format* format);
// That extension, or empty.
std::string_view ExtensionOf(const std::filesystem::path& path);

// Calls `use` with the profile, or with a copy in which addresses stand for any
// names that were not read.
void WithNames(const ProfileData& data,
               const std::function<void(const ProfileData&)>& use);

// Throws std::invalid_argument if there is no such format, and
// std::length_error if the profile is too large for it.
void WriteFormat(const ProfileData& data, Format format, const ByteSink& sink);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_FORMAT_TABLE_H_
