#include "platform/elf/loader.h"

namespace tickwalk::internal {

// This system cannot tell, so the loader's name for the file is used.
std::string ExecutablePath() { return {}; }
std::string MappedFilePath(uintptr_t /*address*/) { return {}; }

}  // namespace tickwalk::internal
