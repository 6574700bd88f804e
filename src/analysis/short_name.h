#ifndef TICKWALK_ANALYSIS_SHORT_NAME_H_
#define TICKWALK_ANALYSIS_SHORT_NAME_H_

#include <string>
#include <string_view>

namespace tickwalk::internal {

// A C++ name without its parameters, long template arguments and anonymous
// namespaces. Other names come back as they are.
std::string ShortenName(std::string_view name);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_SHORT_NAME_H_
