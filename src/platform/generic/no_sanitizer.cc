// For a system without MemorySanitizer.
#include "platform/memory.h"

namespace tickwalk::internal {

void MarkInitialized(const void* /*begin*/, size_t /*size*/) noexcept {}

}  // namespace tickwalk::internal
