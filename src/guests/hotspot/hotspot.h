#ifndef TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_
#define TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_

#include "guests/guest.h"

namespace tickwalk::internal {

extern const GuestRuntime kHotSpot;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_
