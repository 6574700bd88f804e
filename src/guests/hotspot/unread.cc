// For a system where its frames are not known. Saved profiles still show them.
#include "guests/hotspot/hotspot.h"

namespace tickwalk::internal {

constinit const GuestRuntime kHotSpot = {"Java", kJava};

}  // namespace tickwalk::internal
