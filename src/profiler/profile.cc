#include "tickwalk/profile.h"

#include "base/guarded_call.h"
#include "formats/format_table.h"
#include "profile/profile_data.h"
#include "profiler/replace_file.h"

namespace tickwalk {

using namespace internal;

Status Profile::Save(const std::filesystem::path& path) const noexcept {
  return GuardedCall([&] {
    Format format = {};
    std::string content;
    Status status = FormatOfPath(path, &format);
    if (status.ok()) status = Serialize(format, &content);
    return status.ok() ? ReplaceFile(path, content) : status;
  });
}

Status Profile::Serialize(Format format, std::string* out) const noexcept {
  return GuardedCall([&]() -> Status {
    if (out == nullptr)
      return {StatusCode::kInvalidArgument, "the output string is null"};
    return WriteFormat(ProfileData::Of(*this), format, out);
  });
}

ProfileStats Profile::stats() const noexcept {
  return ProfileData::Of(*this).stats;
}

}  // namespace tickwalk
