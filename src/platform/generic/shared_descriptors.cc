#include "platform/thread.h"

namespace tickwalk::internal {

bool HasOwnDescriptorTable() noexcept { return false; }

}  // namespace tickwalk::internal
