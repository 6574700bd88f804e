#include "base/cancellation.h"

namespace tickwalk::internal {

int DisableCancellation() noexcept { return 0; }
void RestoreCancellation(int /*state*/) {}

}  // namespace tickwalk::internal
