// new and delete. The C++ runtime's call malloc, and are counted there. An
// allocator's own do not. This file is built without exception tables, so that
// std::bad_alloc passes through it.
#include <algorithm>
#include <cstdlib>
#include <new>

#include "heap/wrappers/next.h"

namespace tickwalk::internal {
namespace {

// Each combination of these is one function.
enum Form : unsigned { kArray = 1, kAligned = 2, kNoThrow = 4, kSized = 8 };

struct Operator {
  std::atomic<void*> next{
      nullptr};  // Null if the process started without a C++ runtime.
  std::atomic<bool> is_counted_here{false};
};
constinit Operator allocators[kSized];
constinit Operator deleters[kSized + kNoThrow];
constinit std::atomic<bool> has_looked_up{false};

struct MangledName {
  MangledName(bool is_new, unsigned form) {
    const char* size = sizeof(size_t) == sizeof(unsigned) ? "j" : "m";
    Add(is_new ? ((form & kArray) != 0 ? "_Zna" : "_Znw")
               : ((form & kArray) != 0 ? "_ZdaPv" : "_ZdlPv"));
    if (is_new || (form & kSized) != 0) Add(size);
    if ((form & kAligned) != 0) Add("St11align_val_t");
    if ((form & kNoThrow) != 0) Add("RKSt9nothrow_t");
  }
  void Add(const char* part) {
    while (*part != '\0') text[length++] = *part++;
  }

  char text[48] = {};
  size_t length = 0;
};

// Some versions of an allocator's own new call malloc as well.
bool CallsMalloc(unsigned form) {
  void* allocate = allocators[form].next.load();
  void* release = deleters[form].next.load();
  if (!IsInAllocator(ToAddress(allocate)) || !IsInAllocator(ToAddress(release)))
    return true;
  constexpr std::align_val_t kAlignment{64};
  return IsCounted([=] {
    if (form == kAligned)
      return reinterpret_cast<void (*)(void*, std::align_val_t)>(release)(
          reinterpret_cast<void* (*)(size_t, std::align_val_t)>(allocate)(
              64, kAlignment),
          kAlignment);
    reinterpret_cast<void (*)(void*)>(release)(
        reinterpret_cast<void* (*)(size_t)>(allocate)(1));
  });
}

// Another library's constructor may need one before this has run.
[[gnu::constructor(102)]] TICKWALK_NOINLINE void LookUpOperators() {
  if (has_looked_up.load()) return;
  const bool was_ignored = SetHeapIgnored(true);  // dlsym allocates.
  FindAllocator();
  if (FindNext(MangledName(true, 0).text) != nullptr) {
    for (unsigned form = 0; form < kSized; ++form)
      allocators[form].next.store(FindNext(MangledName(true, form).text));
    for (unsigned form = 0; form < kSized + kNoThrow; ++form)
      deleters[form].next.store(FindNext(MangledName(false, form).text));
    const bool calls_malloc[] = {CallsMalloc(0), CallsMalloc(kAligned)};
    for (unsigned form = 0; form < kSized; ++form)
      allocators[form].is_counted_here.store(
          IsInAllocator(ToAddress(allocators[form].next.load())) &&
          !calls_malloc[(form & kAligned) != 0 ? 1 : 0]);
  }
  SetHeapIgnored(was_ignored);
  has_looked_up.store(true);
}

size_t AlignmentAmong() { return 0; }
size_t AlignmentAmong(const std::nothrow_t& /*unused*/) { return 0; }
template <typename... Rest>
size_t AlignmentAmong(std::align_val_t alignment, Rest... /*unused*/) {
  return static_cast<size_t>(alignment);
}

// Without a next one it does what the C++ runtime would. Only a failure needs
// the runtime of the caller's library.
template <unsigned kForm, typename... Arguments>
TICKWALK_NOINLINE void* NewSlowly(uintptr_t caller, size_t size,
                                  Arguments... arguments) {
  using Function = void*(size_t, Arguments...);
  LookUpOperators();
  const Operator& own = allocators[kForm];
  if (auto* next = reinterpret_cast<Function*>(own.next.load())) {
    void* block = next(size, arguments...);
    if (own.is_counted_here.load() && !PassesUnsampled(size))
      NoteAllocation(block, size, BlockKind::kAllocator, caller);
    return block;
  }
  void* block = CountOnce(size, caller, [&] {
    void* made = nullptr;
    const size_t bytes = std::max<size_t>(size, 1);
    if ((kForm & kAligned) == 0) return std::malloc(bytes);
    return posix_memalign(&made,
                          std::max(AlignmentAmong(arguments...), sizeof(void*)),
                          bytes) == 0
               ? made
               : nullptr;
  });
  if (block != nullptr) return block;
  auto* runtimes = reinterpret_cast<Function*>(
      FindForCaller(MangledName(true, kForm).text, caller));
  if (runtimes == nullptr && (kForm & kNoThrow) == 0) std::abort();
  return runtimes != nullptr ? runtimes(size, arguments...) : nullptr;
}

template <unsigned kForm, typename... Arguments>
TICKWALK_ALWAYS_INLINE void* New(uintptr_t caller, size_t size,
                                 Arguments... arguments) {
  const Operator& own = allocators[kForm];
  auto* next = reinterpret_cast<void* (*)(size_t, Arguments...)>(
      own.next.load(std::memory_order_relaxed));
  if (next != nullptr &&
      (!own.is_counted_here.load(std::memory_order_relaxed) ||
       PassesUnsampled(size)))
    return next(size, arguments...);
  return NewSlowly<kForm, Arguments...>(caller, size, arguments...);
}

template <unsigned kForm, typename... Arguments>
TICKWALK_NOINLINE void DeleteSlowly(void* block, Arguments... arguments) {
  LookUpOperators();
  BeforeFree(block);
  auto* next = reinterpret_cast<void (*)(void*, Arguments...)>(
      deleters[kForm].next.load());
  next != nullptr ? next(block, arguments...) : std::free(block);
}

template <unsigned kForm, typename... Arguments>
TICKWALK_ALWAYS_INLINE void Delete(void* block, Arguments... arguments) {
  auto* next = reinterpret_cast<void (*)(void*, Arguments...)>(
      deleters[kForm].next.load(std::memory_order_relaxed));
  next != nullptr && !MayBeSampled(block)
      ? next(block, arguments...)
      : DeleteSlowly<kForm, Arguments...>(block, arguments...);
}

}  // namespace
}  // namespace tickwalk::internal

using namespace tickwalk::internal;
using Alignment = std::align_val_t;
using NoThrow = const std::nothrow_t&;

// NOLINTBEGIN: the standard fixes these.
#define TICKWALK_OPERATORS(brackets, kBase)                                   \
  void* operator new brackets(size_t size) {                                  \
    return New<kBase>(TICKWALK_RETURN_ADDRESS(), size);                       \
  }                                                                           \
  void* operator new brackets(size_t size, Alignment alignment) {             \
    return New<kBase | kAligned>(TICKWALK_RETURN_ADDRESS(), size, alignment); \
  }                                                                           \
  void* operator new brackets(size_t size, NoThrow tag) noexcept {            \
    return New<kBase | kNoThrow, NoThrow>(TICKWALK_RETURN_ADDRESS(), size,    \
                                          tag);                               \
  }                                                                           \
  void* operator new brackets(size_t size, Alignment alignment,               \
                              NoThrow tag) noexcept {                         \
    return New<kBase | kAligned | kNoThrow, Alignment, NoThrow>(              \
        TICKWALK_RETURN_ADDRESS(), size, alignment, tag);                     \
  }                                                                           \
  void operator delete brackets(void* block) noexcept {                       \
    Delete<kBase>(block);                                                     \
  }                                                                           \
  void operator delete brackets(void* block, Alignment alignment) noexcept {  \
    Delete<kBase | kAligned>(block, alignment);                               \
  }                                                                           \
  void operator delete brackets(void* block, NoThrow tag) noexcept {          \
    Delete<kBase | kNoThrow, NoThrow>(block, tag);                            \
  }                                                                           \
  void operator delete brackets(void* block, Alignment alignment,             \
                                NoThrow tag) noexcept {                       \
    Delete<kBase | kAligned | kNoThrow, Alignment, NoThrow>(block, alignment, \
                                                            tag);             \
  }                                                                           \
  void operator delete brackets(void* block, size_t size) noexcept {          \
    Delete<kBase | kSized>(block, size);                                      \
  }                                                                           \
  void operator delete brackets(void* block, size_t size,                     \
                                Alignment alignment) noexcept {               \
    Delete<kBase | kSized | kAligned>(block, size, alignment);                \
  }

#pragma GCC visibility push(default)
TICKWALK_OPERATORS(, 0)
TICKWALK_OPERATORS([], kArray)
#pragma GCC visibility pop
// NOLINTEND
