// glibc's _dl_find_object, where the running C library has it. Signal-safe.
#ifndef TICKWALK_PLATFORM_ELF_LOCK_FREE_LOOKUP_H_
#define TICKWALK_PLATFORM_ELF_LOCK_FREE_LOOKUP_H_

#include <cstdint>

#include "base/address.h"

// Weak, so that one binary serves older and newer C libraries. Declared under
// another name, since the headers here may or may not have it.
extern "C" [[gnu::weak]] int TickwalkFindObject(
    void* address, void* result) __asm__("_dl_find_object");

namespace tickwalk::internal {

inline bool HasLockFreeLookup() { return TickwalkFindObject != nullptr; }

// The start of the module's mapping, or 0.
TICKWALK_NOINLINE inline uintptr_t LookUpModuleStart(uintptr_t pc) {
  // The head of `struct dl_find_object`, and room for any CPU's remainder.
  struct {
    uint64_t flags;
    uintptr_t map_start;
    uint64_t remainder[16];
  } result = {};
  return TickwalkFindObject(ToPointer(pc), &result) == 0 ? result.map_start : 0;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_ELF_LOCK_FREE_LOOKUP_H_
