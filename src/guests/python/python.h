#ifndef TICKWALK_GUESTS_PYTHON_PYTHON_H_
#define TICKWALK_GUESTS_PYTHON_PYTHON_H_

#include <memory>

#include "guests/guest.h"

namespace tickwalk::internal {

bool HasPython(GuestSymbols& symbols);
std::unique_ptr<Guest> OpenPython(GuestSymbols& symbols, GuestMemory& memory);

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PYTHON_PYTHON_H_
