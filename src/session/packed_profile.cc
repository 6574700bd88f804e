#include "session/packed_profile.h"

#include "views/format_table.h"

namespace tickwalk::internal {

Status PackProfile(const Profile& profile, PackedProfile* packed) {
  const ProfileData& data = ProfileData::Of(profile);
  Status status = profile.Serialize(Format::kPprof, &packed->file);
  if (status.ok()) status = CheckTagsForPyroscope(data.tags);
  if (status.ok())
    WithNames(data, [&](const ProfileData& named) {
      packed->requests = MakeIngestRequests(named);
    });
  return status;
}

}  // namespace tickwalk::internal
