#include "platform/linux/register_layout.h"

namespace tickwalk::internal {

constinit const RegisterLayout kRegisterLayout = {};

}  // namespace tickwalk::internal
