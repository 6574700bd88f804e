#ifndef TICKWALK_SESSION_PACKED_PROFILE_H_
#define TICKWALK_SESSION_PACKED_PROFILE_H_

#include <string>
#include <vector>

#include "formats/pyroscope.h"
#include "tickwalk/profile.h"

namespace tickwalk::internal {

// A profile that is ready to be sent, or else saved.
struct PackedProfile {
  size_t size() const {
    size_t sum = sizeof *this + file.size();
    for (const IngestRequest& request : requests) sum += request.body.size();
    return sum;
  }

  std::string file;
  std::vector<IngestRequest> requests;
};

// If only its tags are at fault, it still has its file.
TICKWALK_CORE_PRIVATE Status PackProfile(const Profile& profile,
                                         PackedProfile* packed);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SESSION_PACKED_PROFILE_H_
