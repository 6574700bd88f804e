#ifndef TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_
#define TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_

#include "guests/guest.h"

namespace tickwalk::internal {

inline constexpr GuestLanguage kJava = {"Java", "[java]", 95};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_
