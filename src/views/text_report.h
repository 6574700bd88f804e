#ifndef TICKWALK_VIEWS_TEXT_REPORT_H_
#define TICKWALK_VIEWS_TEXT_REPORT_H_

#include <string>

#include "model/profile_data.h"

namespace tickwalk::internal {

// A summary, the main groups, the top functions and a call tree, in a screen or
// two and with short names.
std::string WriteTextReport(const ProfileData& data);
// The same with nothing left out, and with whole names.
std::string WriteFullReport(const ProfileData& data);
// The summary, and every group. See groups.h.
std::string WriteGroupReport(const ProfileData& data, const std::string& by);
// The summary and a few top functions.
std::string WriteBriefReport(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_TEXT_REPORT_H_
