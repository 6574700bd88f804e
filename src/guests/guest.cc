#include "guests/guest.h"

#include "guests/python/python.h"

namespace tickwalk::internal {

bool HasGuest(GuestSymbols& symbols) { return HasPython(symbols); }

std::unique_ptr<Guest> FindGuest(GuestSymbols& symbols, GuestMemory& memory) {
  return HasPython(symbols) ? OpenPython(symbols, memory) : nullptr;
}

}  // namespace tickwalk::internal
