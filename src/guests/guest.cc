#include "guests/guest.h"

namespace tickwalk::internal {

const GuestRuntime* FindGuestRuntime(GuestSymbols& symbols) {
  for (const GuestRuntime* runtime : GuestRuntimes()) {
    if (symbols.Find(runtime->symbol) != 0) return runtime;
  }
  return nullptr;
}

}  // namespace tickwalk::internal
