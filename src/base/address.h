// Addresses as numbers. All signal-safe.
#ifndef TICKWALK_BASE_ADDRESS_H_
#define TICKWALK_BASE_ADDRESS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/compiler.h"

namespace tickwalk::internal {

inline constexpr uintptr_t kWordSize = sizeof(uintptr_t);
// The smallest page of any supported system: what holds for one address of such
// a block holds for all of it.
inline constexpr uintptr_t kMinPageSize = 4096;
constexpr uintptr_t kCacheLine =
    64;  // On most CPUs. It only steers prefetches.

struct AddressRange {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  constexpr bool empty() const { return begin >= end; }
  constexpr uintptr_t size() const { return end - begin; }
  constexpr bool Contains(uintptr_t address) const {
    return address >= begin && address < end;
  }
  constexpr bool Contains(uintptr_t address, size_t length) const {
    return Contains(address) && length <= end - address;
  }
};

inline constexpr AddressRange kAllAddresses = {0, UINTPTR_MAX};

inline uintptr_t ToAddress(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

template <typename T = void>
T* ToPointer(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

constexpr uintptr_t AlignDown(uintptr_t value, uintptr_t alignment) {
  return value & ~(alignment - 1);
}

constexpr uintptr_t AlignUp(uintptr_t value, uintptr_t alignment) {
  return AlignDown(value + alignment - 1, alignment);
}

// Adds a signed offset, wrapping.
constexpr uintptr_t Displace(uintptr_t address, int64_t offset) {
  return address + static_cast<uintptr_t>(offset);
}

// Loads from aligned memory that the caller has proved readable. Volatile, so
// that no loop of these becomes a memcpy, which sanitizers intercept.
template <typename T = uintptr_t>
TICKWALK_NO_SANITIZE inline T LoadForeign(uintptr_t address) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference)
  return *reinterpret_cast<const volatile T*>(address);
}

// Copies with such loads.
TICKWALK_NO_SANITIZE inline void CopyForeign(uintptr_t from, void* to,
                                             size_t size) {
  auto* out = static_cast<uint8_t*>(to);
  for (const uintptr_t end = from + size; from != end;) {
    if (from % kWordSize == 0 && end - from >= kWordSize) {
      const uintptr_t word = LoadForeign(from);
      std::memcpy(out, &word, kWordSize);
      from += kWordSize;
      out += kWordSize;
    } else {
      *out++ = LoadForeign<uint8_t>(from++);
    }
  }
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_ADDRESS_H_
