#ifndef TICKWALK_MODEL_TEXT_H_
#define TICKWALK_MODEL_TEXT_H_

#include <string>
#include <string_view>

#include "base/compiler.h"

namespace tickwalk::internal {

// Text that is safe on a terminal and on one line: control characters and
// invalid UTF-8 become backslash escapes.
TICKWALK_CORE_PRIVATE std::string Printable(std::string_view bytes);

// The last part of a path, from any system.
std::string BaseName(std::string_view path);

// `starts` has `|` between its choices.
bool StartsWithOneOf(std::string_view name, std::string_view starts);

std::string ToHex(std::string_view bytes);

}  // namespace tickwalk::internal

#endif  // TICKWALK_MODEL_TEXT_H_
