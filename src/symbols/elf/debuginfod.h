#ifndef TICKWALK_SYMBOLS_ELF_DEBUGINFOD_H_
#define TICKWALK_SYMBOLS_ELF_DEBUGINFOD_H_

#include <optional>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// Asks the servers in DEBUGINFOD_URLS for the debug file with this build id.
// Returns its path in the client's cache, which is empty if no server has it.
// Unset if libdebuginfod is needed and cannot be loaded.
std::optional<std::string> FetchDebugFile(std::string_view build_id);

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_DEBUGINFOD_H_
