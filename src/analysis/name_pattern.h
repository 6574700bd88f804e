#ifndef TICKWALK_ANALYSIS_NAME_PATTERN_H_
#define TICKWALK_ANALYSIS_NAME_PATTERN_H_

#include <initializer_list>
#include <string>

#include "analysis/filter.h"

namespace tickwalk::internal {

// A regular expression. Leaves `filter` unset if there is no pattern.
Status CompilePattern(const std::string& pattern, NameFilter* filter);

// The one rule for what a user types to select functions, which page/search.js
// has too:
//  1. A function's name, short or whole, selects the functions of that name.
//  2. Anything else is a pattern for short names.
//  3. It is tried on whole names too if it speaks of what only those have, or
//  has found nothing.
Status CompileFunctionPattern(
    const std::string& pattern,
    std::initializer_list<const ProfileData*> profiles, NameFilter* filter);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_NAME_PATTERN_H_
