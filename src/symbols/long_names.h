#ifndef TICKWALK_SYMBOLS_LONG_NAMES_H_
#define TICKWALK_SYMBOLS_LONG_NAMES_H_

#include <optional>
#include <string>

namespace tickwalk::internal {

// Reads a C++ symbol of any length up to kMaxMangledSize. Unset if it is
// malformed, or its text would be over kMaxDemangledSize.
std::optional<std::string> DemangleLongSymbol(const std::string& symbol);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_LONG_NAMES_H_
