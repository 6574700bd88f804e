// For a system without makecontext.
#include "platform/context.h"

namespace tickwalk::internal {

bool ProbeFiberEntry(AddressRange /*stack*/,
                     RegisterFile* /*registers*/) noexcept {
  return false;
}

}  // namespace tickwalk::internal
