#ifndef TICKWALK_GUESTS_NODE_NODE_H_
#define TICKWALK_GUESTS_NODE_NODE_H_

#include "guests/guest.h"

namespace tickwalk::internal {

extern const GuestRuntime kNode;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_NODE_H_
