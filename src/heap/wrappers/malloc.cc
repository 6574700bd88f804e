// malloc and its kin.
#include <dlfcn.h>

#include <cerrno>
#include <cstring>

#include "heap/wrappers/next.h"

namespace tickwalk::internal {
namespace {

TICKWALK_NEXT(NextMalloc, malloc, void*(size_t));
TICKWALK_NEXT(NextFree, free, void(void*));
TICKWALK_NEXT(NextCalloc, calloc, void*(size_t, size_t));
TICKWALK_NEXT(NextRealloc, realloc, void*(void*, size_t));
TICKWALK_NEXT(NextReallocArray, reallocarray, void*(void*, size_t, size_t));
TICKWALK_NEXT(NextMemalign, memalign, void*(size_t, size_t));
TICKWALK_NEXT(NextAlignedAlloc, aligned_alloc, void*(size_t, size_t));
TICKWALK_NEXT(NextPosixMemalign, posix_memalign, int(void**, size_t, size_t));
TICKWALK_NEXT(NextValloc, valloc, void*(size_t));
TICKWALK_NEXT(NextPvalloc, pvalloc, void*(size_t));

// A later lookup would clear an error that the host has yet to ask dlerror for.
[[gnu::constructor(101)]] void LookUpEarly() { LookUpAllocator(); }

// One that overflows fails, as the largest does.
size_t Product(size_t count, size_t size) {
  size_t product = 0;
  return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

TICKWALK_NOINLINE void* SampleMalloc(size_t size, uintptr_t caller) {
  return CountOnce(size, caller, [size] { return NextMalloc::Call(size); });
}

TICKWALK_NOINLINE void FreeSampled(void* block) {
  ForgetBlock(block);
  NextFree::Call(block);
}

// A program may test whether one of these exists, and then call it, though its
// allocator has none. That gives null.
template <typename Function>
Function* FindExtension(std::atomic<void*>& known, const char* name,
                        uintptr_t caller) {
  static constinit char absent = 0;
  void* function = known.load(std::memory_order_relaxed);
  if (function == nullptr) {
    function = FindNext(name);
    if (function == nullptr) function = FindForCaller(name, caller);
    known.store(function = function != nullptr ? function : &absent,
                std::memory_order_relaxed);
  }
  return function != &absent ? reinterpret_cast<Function*>(function) : nullptr;
}

template <typename Tag, typename... Arguments>
void FreeBy(const char* name, uintptr_t caller, void* block,
            Arguments... arguments) {
  static constinit std::atomic<void*> known{nullptr};
  BeforeFree(block);
  const auto next =
      FindExtension<void(void*, Arguments...)>(known, name, caller);
  next != nullptr ? next(block, arguments...) : NextFree::Call(block);
}

bool SeesMalloc() noexcept {
  const auto allocate =
      reinterpret_cast<void* (*)(size_t)>(dlsym(RTLD_DEFAULT, "malloc"));
  const auto release =
      reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, "free"));
  return IsCounted([=] { release(allocate(1)); });
}

}  // namespace

bool LookUpAllocator() noexcept {
  static constinit enum : uint8_t {
    kNotBegun,
    kUnderWay,
    kDone
  } state = kNotBegun;
  if (state != kNotBegun) return state == kDone;
  state = kUnderWay;
  NextFree::LookUp(), NextMalloc::LookUp(), NextCalloc::LookUp(),
      NextRealloc::LookUp();
  NextReallocArray::LookUp(), NextMemalign::LookUp(),
      NextAlignedAlloc::LookUp();
  NextPosixMemalign::LookUp(), NextValloc::LookUp(), NextPvalloc::LookUp();
  state = kDone;
  return true;
}

}  // namespace tickwalk::internal

using namespace tickwalk::internal;

#define TICKWALK_COUNT(size, call) \
  CountOnce(size, TICKWALK_RETURN_ADDRESS(), [&] { return call; })

// NOLINTBEGIN: these are the C library's names, and jemalloc's.
#pragma GCC visibility push(default)
extern "C" {

const HeapLink* TICKWALK_HEAP_LINK_FUNCTION() noexcept {
  static constexpr HeapLink kLink = LinkToTracker(SeesMalloc);
  FindAllocator();
  return &kLink;
}

void* malloc(size_t size) {
  return PassesUnsampled(size) ? NextMalloc::Call(size)
                               : SampleMalloc(size, TICKWALK_RETURN_ADDRESS());
}
void free(void* block) {
  if (MayBeSampled(block)) [[unlikely]]
    return FreeSampled(block);
  NextFree::Call(block);
}
void* calloc(size_t count, size_t size) {
  return TICKWALK_COUNT(Product(count, size), NextCalloc::Call(count, size));
}
void* realloc(void* old, size_t size) {
  return CountResize(old, size, TICKWALK_RETURN_ADDRESS(),
                     [&] { return NextRealloc::Call(old, size); });
}
void* reallocarray(void* old, size_t count, size_t size) {
  return CountResize(old, Product(count, size), TICKWALK_RETURN_ADDRESS(),
                     [&] { return NextReallocArray::Call(old, count, size); });
}
void* memalign(size_t alignment, size_t size) {
  return TICKWALK_COUNT(size, NextMemalign::Call(alignment, size));
}
void* aligned_alloc(size_t alignment, size_t size) {
  return TICKWALK_COUNT(size, NextAlignedAlloc::Call(alignment, size));
}
void* valloc(size_t size) {
  return TICKWALK_COUNT(size, NextValloc::Call(size));
}
void* pvalloc(size_t size) {
  return TICKWALK_COUNT(size, NextPvalloc::Call(size));
}
int posix_memalign(void** block, size_t alignment, size_t size) {
  int error = 0;
  TICKWALK_COUNT(size,
                 (error = NextPosixMemalign::Call(block, alignment, size)) == 0
                     ? *block
                     : nullptr);
  return error;
}

void free_sized(void* block, size_t size) {
  FreeBy<struct Sized>("free_sized", TICKWALK_RETURN_ADDRESS(), block, size);
}
void free_aligned_sized(void* block, size_t alignment, size_t size) {
  FreeBy<struct AlignedSized>("free_aligned_sized", TICKWALK_RETURN_ADDRESS(),
                              block, alignment, size);
}
void dallocx(void* block, int flags) {
  FreeBy<struct Flagged>("dallocx", TICKWALK_RETURN_ADDRESS(), block, flags);
}
void sdallocx(void* block, size_t size, int flags) {
  FreeBy<struct FlaggedSized>("sdallocx", TICKWALK_RETURN_ADDRESS(), block,
                              size, flags);
}

void* mallocx(size_t size, int flags) {
  static constinit std::atomic<void*> known{nullptr};
  const auto next = FindExtension<void*(size_t, int)>(
      known, "mallocx", TICKWALK_RETURN_ADDRESS());
  constexpr int kAlignmentBits = 0x3f, kZero = 0x40;
  void* block = TICKWALK_COUNT(
      size, next != nullptr ? next(size, flags)
                            : NextMemalign::Call(
                                  size_t{1} << (flags & kAlignmentBits), size));
  return next == nullptr && block != nullptr && (flags & kZero) != 0
             ? std::memset(block, 0, size)
             : block;
}
void* rallocx(void* old, size_t size, int flags) {
  static constinit std::atomic<void*> known{nullptr};
  const auto next = FindExtension<void*(void*, size_t, int)>(
      known, "rallocx", TICKWALK_RETURN_ADDRESS());
  return CountResize(old, size, TICKWALK_RETURN_ADDRESS(), [&] {
    return next != nullptr ? next(old, size, flags)
                           : NextRealloc::Call(old, size);
  });
}
}
#pragma GCC visibility pop
// NOLINTEND
