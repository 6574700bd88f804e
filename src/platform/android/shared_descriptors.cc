#include "platform/linux/proc_file.h"

namespace tickwalk::internal {

// Before Android 14 the sandbox kills a process that calls close_range.
void TakeOwnDescriptorTable() noexcept {}

}  // namespace tickwalk::internal
