#include "guests/hotspot/hotspot.h"
#include "guests/node/node.h"
#include "guests/python/python.h"

namespace tickwalk::internal {

std::span<const GuestRuntime* const> GuestRuntimes() {
  static constexpr const GuestRuntime* kAll[] = {&kPython, &kNode, &kHotSpot};
  return kAll;
}

}  // namespace tickwalk::internal
