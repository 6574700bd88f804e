#include "tickwalk/profile.h"

#include "base/guarded_call.h"
#include "formats/replace_file.h"
#include "model/profile_data.h"
#include "views/format_table.h"

namespace tickwalk {

using namespace internal;

Status Profile::Save(const std::filesystem::path& path) const noexcept {
  return GuardedCall([&] {
    Format format = {};
    if (Status known = FormatOfPath(path, &format); !known.ok()) return known;
    if (is_out_of_memory_) return status();
    return ReplaceFile(path, [&](const ByteSink& sink) {
      WriteFormat(ProfileData::Of(*this), format, sink);
    });
  });
}

Status Profile::Serialize(Format format, std::string* out) const noexcept {
  return GuardedCall([&]() -> Status {
    if (out == nullptr)
      return {StatusCode::kInvalidArgument, "the output string is null"};
    if (is_out_of_memory_) return status();
    std::string content;
    WriteFormat(ProfileData::Of(*this), format,
                [&content](std::string_view piece) { content += piece; });
    *out = std::move(content);
    return {};
  });
}

Status Profile::status() const noexcept {
  return GuardedCall([this]() -> Status {
    const ProfileData& data = ProfileData::Of(*this);
    if (is_out_of_memory_) {
      return {StatusCode::kSystemError,
              "no memory to make the profile. Its samples are kept for the "
              "next call"};
    }
    if (data.failure != nullptr)
      return {StatusCode::kSystemError, data.failure};
    if (data.stats.lost_samples == 0) return {};
    return {StatusCode::kSystemError,
            std::to_string(data.stats.lost_samples) +
                " samples lost their stacks, because a buffer was full or a "
                "thread had almost no stack left"};
  });
}

ProfileStats Profile::stats() const noexcept {
  return ProfileData::Of(*this).stats;
}

}  // namespace tickwalk
