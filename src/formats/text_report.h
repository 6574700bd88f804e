#ifndef TICKWALK_FORMATS_TEXT_REPORT_H_
#define TICKWALK_FORMATS_TEXT_REPORT_H_

#include <string>

#include "profile/profile_data.h"

namespace tickwalk::internal {

// A summary, the threads, the top functions and a call tree.
std::string WriteTextReport(const ProfileData& data);
// The summary and a few top functions.
std::string WriteBriefReport(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_TEXT_REPORT_H_
