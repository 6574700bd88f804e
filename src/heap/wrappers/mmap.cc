// Anonymous mappings that can be written to. The allocator's own hold blocks
// that are counted already.
#include <linux/mman.h>
#include <sys/auxv.h>
#include <sys/types.h>

#include <cstdarg>

#include "heap/wrappers/next.h"
#include "platform/posix/all_signals_blocked.h"

namespace tickwalk::internal {
namespace {

TICKWALK_NEXT(NextMmap, mmap, void*(void*, size_t, int, int, int, off_t));
TICKWALK_NEXT(NextMmap64, mmap64, void*(void*, size_t, int, int, int, int64_t));
TICKWALK_NEXT(NextMunmap, munmap, int(void*, size_t));
TICKWALK_NEXT(NextMremap, mremap, void*(void*, size_t, size_t, int, void*));

[[gnu::constructor(101)]] void LookUpMappingCalls() {
  NextMmap::LookUp(), NextMmap64::LookUp(), NextMunmap::LookUp(),
      NextMremap::LookUp();
}

bool HasFailed(const void* result) { return ToAddress(result) == UINTPTR_MAX; }
size_t InPages(size_t size) { return AlignUp(size, getauxval(AT_PAGESZ)); }

// Unlike malloc, these are called in signal handlers, and a handler may jump
// out of them.
uint64_t IdBeforeCall() {
  if (!HasSampledMappings()) return 0;
  const AllSignalsBlocked blocked;
  return NextBlockId();
}

// Returns whether a sampled mapping was there.
bool Forget(const void* address, size_t size, uint64_t before) {
  if (!HasSampledMappings()) return false;
  const AllSignalsBlocked blocked;
  return NoteUnmapped(address, InPages(size), before);
}

// A system call costs more than a walk, so every mapping is taken. That also
// tells mremap which are anonymous.
void* Count(void* address, size_t size, uintptr_t caller) {
  const AllSignalsBlocked blocked;
  NoteMapped(address, size, caller);
  return address;
}

// Whatever was at that address is gone: it was mapped over, or unmapped by a
// call that has yet to say so.
void* AfterMapping(void* address, size_t size, int protection, int flags,
                   uintptr_t caller) {
  if (HasFailed(address) || IsInAllocator(caller) || !IsHeapSampled())
    return address;
  Forget(address, size, UINT64_MAX);
  return (flags & MAP_ANONYMOUS) != 0 && (protection & PROT_WRITE) != 0
             ? Count(address, InPages(size), caller)
             : address;
}

}  // namespace
}  // namespace tickwalk::internal

using namespace tickwalk::internal;

// NOLINTBEGIN: these are the C library's names.
#pragma GCC visibility push(default)
extern "C" {

void* mmap(void* wish, size_t size, int protection, int flags, int file,
           off_t offset) {
  return AfterMapping(
      NextMmap::Call(wish, size, protection, flags, file, offset), size,
      protection, flags, TICKWALK_RETURN_ADDRESS());
}
void* mmap64(void* wish, size_t size, int protection, int flags, int file,
             int64_t offset) {
  void* address =
      sizeof(off_t) == sizeof offset
          ? NextMmap::Call(wish, size, protection, flags, file,
                           static_cast<off_t>(offset))
          : NextMmap64::Call(wish, size, protection, flags, file, offset);
  return AfterMapping(address, size, protection, flags,
                      TICKWALK_RETURN_ADDRESS());
}

int munmap(void* address, size_t size) {
  const uint64_t before = IdBeforeCall();
  const int result = NextMunmap::Call(address, size);
  if (result == 0) Forget(address, size, before);
  return result;
}

// It counts as a new mapping, if the old one was counted.
void* mremap(void* old, size_t old_size, size_t size, int flags, ...) {
  constexpr int kDontUnmap = 4;
  va_list list;
  va_start(list, flags);
  void* wish = (flags & (MREMAP_FIXED | kDontUnmap)) != 0 ? va_arg(list, void*)
                                                          : nullptr;
  va_end(list);
  const uint64_t before = IdBeforeCall();
  void* address = NextMremap::Call(old, old_size, size, flags, wish);
  if (HasFailed(address) || IsInAllocator(TICKWALK_RETURN_ADDRESS()) ||
      !IsHeapSampled())
    return address;
  const bool is_anonymous = Forget(old, old_size, before);
  Forget(address, size, UINT64_MAX);
  return is_anonymous ? Count(address, InPages(size), TICKWALK_RETURN_ADDRESS())
                      : address;
}
}
#pragma GCC visibility pop
// NOLINTEND
