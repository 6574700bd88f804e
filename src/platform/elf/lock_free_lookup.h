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

struct FoundModule {
  uintptr_t start = 0;  // Of its mapping, or 0 if there is none.
  uintptr_t link_map = 0;
};

TICKWALK_NOINLINE inline FoundModule LookUpModule(uintptr_t pc) {
  // The head of `struct dl_find_object`, and room for any CPU's remainder.
  struct {
    uint64_t flags;
    uintptr_t map_start;
    uintptr_t map_end;
    uintptr_t link_map;
    uint64_t remainder[14];
  } result = {};
  return TickwalkFindObject(ToPointer(pc), &result) == 0
             ? FoundModule{result.map_start, result.link_map}
             : FoundModule();
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_ELF_LOCK_FREE_LOOKUP_H_
