// For a build that has no libunwind header.
#include "unwind/libunwind_walk.h"

namespace tickwalk::internal {

Status LoadLibunwind() {
  return {StatusCode::kUnsupported,
          "tickwalk was built without libunwind's headers"};
}
void WarmUpLibunwind() noexcept {}
void WalkWithLibunwind(const void* /*context*/, void** /*frames*/,
                       FrameKind* /*kinds*/, size_t /*limit*/,
                       SampleInfo* /*info*/) noexcept {}

}  // namespace tickwalk::internal
