// For a system where its frames are not known. Saved profiles still show them.
#include "guests/node/node.h"

namespace tickwalk::internal {

constinit const GuestRuntime kNode = {"Node", kJavaScript};

}  // namespace tickwalk::internal
