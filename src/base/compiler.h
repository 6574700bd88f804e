// The few things that compilers spell differently.
#ifndef TICKWALK_BASE_COMPILER_H_
#define TICKWALK_BASE_COMPILER_H_

#include "tickwalk/export.h"

// For code that reads memory which belongs to others: a sanitizer would take
// the red zones and padding on a sampled stack for faults of the host.
#if defined(__clang__)
#define TICKWALK_NO_SANITIZE \
  __attribute__((no_sanitize("address", "hwaddress", "memory", "thread")))
#elif defined(__GNUC__)
#define TICKWALK_NO_SANITIZE __attribute__((no_sanitize("address", "thread")))
#else
#define TICKWALK_NO_SANITIZE __declspec(no_sanitize_address)
#endif

// Keeps a large frame out of its caller's, to stay within the handler's stack.
#if defined(__GNUC__)
#define TICKWALK_NOINLINE __attribute__((noinline))
#define TICKWALK_ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define TICKWALK_NOINLINE __declspec(noinline)
#define TICKWALK_ALWAYS_INLINE __forceinline
#endif

// For what every tick runs. The linker puts such functions side by side, so a
// tick has fewer pages of code to load.
#if defined(__GNUC__)
#define TICKWALK_HOT __attribute__((hot))
#else
#define TICKWALK_HOT
#endif

// Starts to load a cache line. Without the empty statement, GCC takes a
// function that only does this for one with no effect, and drops each call of
// it.
#if defined(__GNUC__)
#define TICKWALK_PREFETCH(address) \
  do {                             \
    __builtin_prefetch(address);   \
    __asm__ volatile("");          \
  } while (false)
#else
#define TICKWALK_PREFETCH(address) static_cast<void>(address)
#endif

#if defined(__GNUC__)
#define TICKWALK_RDTSC() __builtin_ia32_rdtsc()
#else
#define TICKWALK_RDTSC() __rdtsc()
#endif

// In a function that is not inlined: its caller's sp at the call.
#if defined(__GNUC__)
#define TICKWALK_CALLERS_SP() reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())
#else
#include <intrin.h>
#define TICKWALK_CALLERS_SP() \
  (reinterpret_cast<uintptr_t>(_AddressOfReturnAddress()) + sizeof(void*))
#endif

// In a function that is not inlined: where it returns to, and its frame pointer
// if that can be had.
#if defined(__GNUC__)
#define TICKWALK_RETURN_ADDRESS() \
  reinterpret_cast<uintptr_t>(__builtin_return_address(0))
#define TICKWALK_FRAME_POINTER() __builtin_frame_address(0)
#else
#define TICKWALK_RETURN_ADDRESS() reinterpret_cast<uintptr_t>(_ReturnAddress())
#define TICKWALK_FRAME_POINTER() nullptr
#endif

// A macro's expansion, as text.
#define TICKWALK_QUOTE(name) #name
#define TICKWALK_NAME_OF(macro) TICKWALK_QUOTE(macro)

// What one of tickwalk's libraries calls in another. No public header declares
// these.
#define TICKWALK_CORE_PRIVATE TICKWALK_API

#endif  // TICKWALK_BASE_COMPILER_H_
