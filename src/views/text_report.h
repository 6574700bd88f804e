#ifndef TICKWALK_VIEWS_TEXT_REPORT_H_
#define TICKWALK_VIEWS_TEXT_REPORT_H_

#include <string>

#include "analysis/filter.h"
#include "model/profile_data.h"

namespace tickwalk::internal {

struct ReportStyle {
  bool keeps_plumbing = false;
  bool is_full = false;  // Nothing is left out, and names are whole.
};

// A summary, the program's own functions, the main groups, the top functions
// and a call tree, in a screen or two.
std::string WriteTextReport(const ProfileData& data, ReportStyle style = {});
// Who calls those functions, as an inverted tree.
std::string WriteCallers(const ProfileData& data, const NameFilter& callee,
                         ReportStyle style);
// The summary, and every group. See groups.h.
std::string WriteGroupReport(const ProfileData& data, const std::string& by);
// What `record` prints, in one screen.
std::string WriteBriefReport(const ProfileData& data);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_TEXT_REPORT_H_
