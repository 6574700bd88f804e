#ifndef TICKWALK_FORMATS_FOLDED_H_
#define TICKWALK_FORMATS_FOLDED_H_

#include <string>

#include "profile/profile_data.h"

namespace tickwalk::internal {

// One sorted line for each distinct stack: `outer;inner COUNT`, with COUNT in
// sampling periods.
std::string WriteFolded(const ProfileData& data);

// The result has counts, and no time.
Status ReadFolded(std::string_view text, ProfileData* data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_FOLDED_H_
