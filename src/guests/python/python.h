#ifndef TICKWALK_GUESTS_PYTHON_PYTHON_H_
#define TICKWALK_GUESTS_PYTHON_PYTHON_H_

#include "guests/guest.h"

namespace tickwalk::internal {

extern const GuestRuntime kPython;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PYTHON_PYTHON_H_
