// The library that stands in front of a program's allocator. `record --heap`
// preloads it, and a host may link it. It changes no block and no result.
#ifndef TICKWALK_HEAP_WRAPPERS_NEXT_H_
#define TICKWALK_HEAP_WRAPPERS_NEXT_H_

#include <atomic>
#include <cstdint>

#include "base/address.h"
#include "heap/tracker.h"

// Present only in a program that has LeakSanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* block);

namespace tickwalk::internal {

// What a name would mean without this library, or null. It leaves no error for
// dlerror.
void* FindNext(const char* name) noexcept;
// The same for a name that only a library opened with RTLD_LOCAL may have: the
// one at `caller`, or one that it needs.
void* FindForCaller(const char* name, uintptr_t caller) noexcept;
// Whether the address is in the module that has the next malloc.
bool IsInAllocator(uintptr_t address) noexcept;
// The constructor calls it. Call it sooner if IsInAllocator must be right by
// then.
void FindAllocator() noexcept;
// Whether the address is in the dynamic loader. It takes no lock.
bool IsInLoader(uintptr_t address) noexcept;

// Looks up malloc and all its kin at once: dlsym calls free, and must not be
// entered again from there. False while it is under way. dlsym survives a
// malloc that fails, and no other thread exists yet.
bool LookUpAllocator() noexcept;

// A function of the C library's that every allocator has too. It is looked up
// at its first call. Until then it is a stand-in, so that a call needs no test.
template <typename Tag, typename Function>
class Next;
template <typename Tag, typename Result, typename... Arguments>
class Next<Tag, Result(Arguments...)> {
 public:
  static Result Call(Arguments... arguments) {
    return function.load(std::memory_order_relaxed)(arguments...);
  }
  static bool LookUp() {
    void* found = FindNext(Tag::kName);
    if (found != nullptr)
      function.store(reinterpret_cast<Result (*)(Arguments...)>(found),
                     std::memory_order_relaxed);
    return found != nullptr;
  }

 private:
  static Result StandIn(Arguments... arguments) {
    return LookUpAllocator() && LookUp() ? Call(arguments...) : Result();
  }

  static inline constinit std::atomic<Result (*)(Arguments...)> function{
      StandIn};
};

#define TICKWALK_NEXT(type, name, ...)          \
  struct type : Next<type, __VA_ARGS__> {       \
    static constexpr const char* kName = #name; \
  }

// For a function that may call another wrapped one, as musl's calloc does. That
// inner call is not counted.
template <typename Allocate>
TICKWALK_ALWAYS_INLINE void* CountOnce(size_t size, uintptr_t caller,
                                       Allocate allocate) {
  const bool passes = PassesUnsampled(size);
  const uint64_t bytes_left = heap_thread.bytes_left;
  heap_thread.bytes_left = UINT64_MAX;
  void* block = allocate();
  heap_thread.bytes_left = bytes_left;
  // LeakSanitizer excuses the loader's blocks by their caller, which this frame
  // hides from it.
  if (__lsan_ignore_object != nullptr && block != nullptr && IsInLoader(caller))
    __lsan_ignore_object(block);
  if (!passes) NoteAllocation(block, size, BlockKind::kAllocator, caller);
  return block;
}

// `resize` leaves the old block alone if it fails, unless the size is 0.
template <typename Resize>
TICKWALK_ALWAYS_INLINE void* CountResize(void* old, size_t size,
                                         uintptr_t caller, Resize resize) {
  return CountOnce(size, caller, [&] {
    if (!MayBeSampled(old)) return resize();
    const LiveBlock taken = TakeBlock(old);
    void* block = resize();
    block != nullptr || size == 0 ? NoteFreed(taken) : PutBack(taken);
    return block;
  });
}

// It is not inlined, so that the usual free is a test and a jump.
void ForgetBlock(const void* block) noexcept;
TICKWALK_ALWAYS_INLINE void BeforeFree(const void* block) {
  if (MayBeSampled(block)) [[unlikely]]
    ForgetBlock(block);
}

// Whether `allocate` reaches one of the wrappers.
template <typename Allocate>
bool IsCounted(Allocate allocate) {
  const uint64_t bytes_left = heap_thread.bytes_left;
  heap_thread.bytes_left = UINT64_MAX;
  allocate();
  const bool is_counted = heap_thread.bytes_left != UINT64_MAX;
  heap_thread.bytes_left = bytes_left;
  return is_counted;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_HEAP_WRAPPERS_NEXT_H_
