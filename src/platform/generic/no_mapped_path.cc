#include "platform/elf/loader.h"

namespace tickwalk::internal {

// The loader's own name for the file has to do.
std::string MappedFilePath(uintptr_t /*address*/) { return {}; }

}  // namespace tickwalk::internal
