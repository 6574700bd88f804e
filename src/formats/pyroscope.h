// The requests that Pyroscope's `POST /ingest` takes.
#ifndef TICKWALK_FORMATS_PYROSCOPE_H_
#define TICKWALK_FORMATS_PYROSCOPE_H_

#include <map>
#include <string>
#include <vector>

#include "base/compiler.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

struct IngestRequest {
  std::vector<std::pair<std::string, std::string>> query;  // Not yet encoded.
  std::string body;
};

// Pyroscope's syntax has no escapes, so this refuses what it would misread.
TICKWALK_CORE_PRIVATE Status
CheckTagsForPyroscope(const std::map<std::string, std::string>& tags);

// Few enough samples and bytes in each for the server's default limits. A heap
// gets requests of its own. The profile has names, and its tags pass the check.
std::vector<IngestRequest> MakeIngestRequests(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_PYROSCOPE_H_
