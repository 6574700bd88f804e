// Access to memory that may not be there. All signal-safe; all keep errno.
#ifndef TICKWALK_PLATFORM_MEMORY_H_
#define TICKWALK_PLATFORM_MEMORY_H_

#include <cstddef>
#include <cstdint>

#include "base/address.h"
#include "base/compiler.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Whether the page that holds `address` can be read just now.
bool IsReadable(uintptr_t address) noexcept;

// The readable part of the stack from `sp` up, where the system can tell.
AddressRange QueryStackRegion(uintptr_t sp) noexcept;

// Copies all of `size` bytes or returns false.
bool CopyWithoutFault(uintptr_t from, void* to, size_t size) noexcept;

// A process's memory that is resident and is no file's, in bytes. 0 if it has
// ended, or the system does not say. Not signal-safe.
TICKWALK_CORE_PRIVATE uint64_t ResidentBytes(uint64_t process);

// Tells a host's MemorySanitizer, if any, that tickwalk wrote these bytes.
TICKWALK_CORE_PRIVATE void MarkInitialized(const void* begin,
                                           size_t size) noexcept;

inline void MarkInitialized(const Status& status) noexcept {
  MarkInitialized(&status, sizeof status);
  MarkInitialized(status.message().data(), status.message().size() + 1);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_MEMORY_H_
