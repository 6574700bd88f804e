#ifndef TICKWALK_PROFILE_DEMANGLE_H_
#define TICKWALK_PROFILE_DEMANGLE_H_

#include <string>

namespace tickwalk::internal {

// A symbol as its source spells it, without the version or the suffix of a
// compiler's copy (`.cold`, `.isra.0`), so that all parts of a function merge.
std::string Demangle(std::string symbol);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROFILE_DEMANGLE_H_
