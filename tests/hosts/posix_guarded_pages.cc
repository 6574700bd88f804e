#include <sys/mman.h>

#include "guarded_pages.h"

uintptr_t* AllocateGuardedPages(size_t size) {
  constexpr size_t kGuard = 65536;
  char* begin = static_cast<char*>(mmap(nullptr, size + 2 * kGuard, PROT_NONE,
                                        MAP_PRIVATE | MAP_ANON, -1, 0)) +
                kGuard;
  mprotect(begin, size, PROT_READ | PROT_WRITE);
  return reinterpret_cast<uintptr_t*>(begin);
}
