#ifndef TICKWALK_VIEWS_SPAN_REPORT_H_
#define TICKWALK_VIEWS_SPAN_REPORT_H_

#include <string>

#include "model/profile_data.h"

namespace tickwalk::internal {

// The counts and durations of up to `max_rows` names, or of the chosen spans
// and how those differ from the rest. Empty if there are no spans.
std::string WriteSpans(const ProfileData& data, size_t max_rows);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_SPAN_REPORT_H_
