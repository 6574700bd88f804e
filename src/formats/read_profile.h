#ifndef TICKWALK_FORMATS_READ_PROFILE_H_
#define TICKWALK_FORMATS_READ_PROFILE_H_

#include <filesystem>

#include "model/profile_data.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// A pprof file, a folded one or the text of `perf script`, gzipped or not. The
// content tells which.
Status ReadProfileFile(const std::filesystem::path& path, ProfileData* data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_READ_PROFILE_H_
