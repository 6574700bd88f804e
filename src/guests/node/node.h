#ifndef TICKWALK_GUESTS_NODE_NODE_H_
#define TICKWALK_GUESTS_NODE_NODE_H_

#include "guests/guest.h"

namespace tickwalk::internal {

inline constexpr GuestLanguage kJavaScript = {"JavaScript", "[javascript]", 56,
                                              /*names_file=*/true};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_NODE_H_
