#include "guests/python/python.h"

namespace tickwalk::internal {

std::span<const GuestRuntime* const> GuestRuntimes() {
  static constexpr const GuestRuntime* kAll[] = {&kPython};
  return kAll;
}

}  // namespace tickwalk::internal
