// For a system whose signal frames are unwound by their tables, or not at all.
#include "platform/context.h"

namespace tickwalk::internal {

std::optional<SignalFrameLayout> MatchSignalTrampoline(
    MemoryView& /*code*/, uintptr_t /*pc*/) noexcept {
  return std::nullopt;
}
size_t ContextSize() noexcept { return 0; }

}  // namespace tickwalk::internal
