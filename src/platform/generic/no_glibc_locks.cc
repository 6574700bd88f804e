#include "platform/wait_call.h"

namespace tickwalk::internal {

const LockLayout* GlibcLockLayout() { return nullptr; }

}  // namespace tickwalk::internal
