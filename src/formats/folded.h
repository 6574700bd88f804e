#ifndef TICKWALK_FORMATS_FOLDED_H_
#define TICKWALK_FORMATS_FOLDED_H_

#include "base/byte_sink.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

// One sorted line for each distinct stack: `outer;inner COUNT`, with COUNT in
// sampling periods, or in the profile's own unit if it has no period. Throws
// std::length_error, before it writes anything, if that comes to over 4 GiB.
void WriteFolded(const ProfileData& data, const ByteSink& sink);

// The result has counts, and no time.
Status ReadFolded(std::string_view text, ProfileData* data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_FOLDED_H_
