// The text that Linux `perf script` prints, with or without call stacks.
#ifndef TICKWALK_FORMATS_PERF_SCRIPT_H_
#define TICKWALK_FORMATS_PERF_SCRIPT_H_

#include <string_view>

#include "model/profile_data.h"

namespace tickwalk::internal {

bool IsPerfScript(std::string_view text);
Status ReadPerfScript(std::string_view text, ProfileData* data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_PERF_SCRIPT_H_
