// Text reports other than the usual one.
#ifndef TICKWALK_FORMATS_TEXT_VIEWS_H_
#define TICKWALK_FORMATS_TEXT_VIEWS_H_

#include <functional>
#include <string>

#include "profile/profile_data.h"

namespace tickwalk::internal {

using NameFilter = std::function<bool(const std::string&)>;

// The functions whose own weight changed most.
std::string WriteComparison(const ProfileData& data, const ProfileData& base);
// The heaviest source lines of each function that the filter accepts.
std::string WriteHotLines(const ProfileData& data, const NameFilter& is_wanted);

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_TEXT_VIEWS_H_
