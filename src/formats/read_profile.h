#ifndef TICKWALK_FORMATS_READ_PROFILE_H_
#define TICKWALK_FORMATS_READ_PROFILE_H_

#include <filesystem>

#include "model/profile_data.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// A pprof or folded file, gzipped or not, told apart by content.
Status ReadProfileFile(const std::filesystem::path& path, ProfileData* data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_READ_PROFILE_H_
