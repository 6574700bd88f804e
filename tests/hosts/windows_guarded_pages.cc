#include <windows.h>

#include "guarded_pages.h"

uintptr_t* AllocateGuardedPages(size_t size) {
  constexpr size_t kGuard = 65536;
  char* begin = static_cast<char*>(VirtualAlloc(nullptr, size + 2 * kGuard,
                                                MEM_RESERVE, PAGE_NOACCESS)) +
                kGuard;
  // Touching this one would raise an exception, as a thread's own guard does.
  VirtualAlloc(begin - 4096, 4096, MEM_COMMIT, PAGE_READWRITE | PAGE_GUARD);
  return static_cast<uintptr_t*>(
      VirtualAlloc(begin, size, MEM_COMMIT, PAGE_READWRITE));
}
