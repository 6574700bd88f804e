#ifndef TICKWALK_VIEWS_JSON_REPORT_H_
#define TICKWALK_VIEWS_JSON_REPORT_H_

#include <string>

#include "analysis/comparison.h"

namespace tickwalk::internal {

// A report for scripts. docs/command.md gives its fields. `by` is a grouping or
// empty, and `comparison` may be null.
std::string WriteJsonReport(const ProfileData& data, const std::string& by,
                            const Comparison* comparison);

}  // namespace tickwalk::internal

#endif  // TICKWALK_VIEWS_JSON_REPORT_H_
