#include "base/compiler.h"
#include "platform/memory.h"

// Present only in a host that was built with MemorySanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __msan_unpoison(const volatile void* begin,
                                              size_t size);

namespace tickwalk::internal {

TICKWALK_HOT void MarkInitialized(const void* begin, size_t size) noexcept {
  if (__msan_unpoison != nullptr) __msan_unpoison(begin, size);
}

}  // namespace tickwalk::internal
