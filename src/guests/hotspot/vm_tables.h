#ifndef TICKWALK_GUESTS_HOTSPOT_VM_TABLES_H_
#define TICKWALK_GUESTS_HOTSPOT_VM_TABLES_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

// The tables in which HotSpot describes its own structures to debuggers. Not
// signal-safe.
class VmTables {
 public:
  VmTables(GuestSymbols& symbols, GuestMemory& memory);

  // For "Type::_field" its offset, or its address if it is static. For "Type"
  // its size. The first name that is there counts. If none is, this gives 0.
  uintptr_t Get(std::initializer_list<const char*> names);
  uintptr_t Get(const char* name) { return Get({name}); }
  // The first name that Get has not found, or empty.
  const std::string& missing() const { return missing_; }

  std::string ReadText(uintptr_t address) const;

 private:
  const GuestReader reader_;
  std::map<std::string, uintptr_t> values_;
  std::string missing_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_VM_TABLES_H_
