#ifndef TICKWALK_ANALYSIS_SHORT_NAME_H_
#define TICKWALK_ANALYSIS_SHORT_NAME_H_

#include <string>
#include <string_view>

namespace tickwalk::internal {

// The name that views show, and that selects just those functions. A C++ name
// loses its result's type, its parameters, long template arguments and
// anonymous namespaces. Any name that is still long loses its middle.
std::string ShortenName(std::string_view name);
// Takes the middle out of a long text.
std::string ShortenText(std::string text);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_SHORT_NAME_H_
