#include "platform/hints.h"

namespace tickwalk::internal {

void PreferHugePages(void* /*block*/, size_t /*size*/) noexcept {}
void AvoidHugePages(void* /*block*/, size_t /*size*/) noexcept {}
void StartWritingToDisk(int /*file*/, uint64_t /*offset*/,
                        uint64_t /*size*/) noexcept {}

}  // namespace tickwalk::internal
