#include "platform/memory.h"

#include "platform/windows/win32.h"

namespace tickwalk::internal {
namespace {

// From the address's page up. Reading a guard page would not just fail: it
// would use up the guard, and that thread's stack could no longer grow.
AddressRange ReadableRegion(uintptr_t address) {
  constexpr DWORD kReadable = PAGE_READONLY | PAGE_READWRITE | PAGE_WRITECOPY |
                              PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE |
                              PAGE_EXECUTE_WRITECOPY;
  const LastErrorSaver error_saver;
  MEMORY_BASIC_INFORMATION region;
  if (VirtualQuery(ToPointer(address), &region, sizeof region) == 0 ||
      region.State != MEM_COMMIT || (region.Protect & kReadable) == 0 ||
      (region.Protect & PAGE_GUARD) != 0) {
    return {};
  }
  return {ToAddress(region.BaseAddress),
          ToAddress(region.BaseAddress) + region.RegionSize};
}

}  // namespace

bool IsReadable(uintptr_t address) noexcept {
  return !ReadableRegion(address).empty();
}

// Each stack, a fiber's too, is an allocation of its own.
AddressRange QueryStackRegion(uintptr_t sp) noexcept {
  return ReadableRegion(sp);
}

bool CopyWithoutFault(uintptr_t from, void* to, size_t size) noexcept {
  const AddressRange first = ReadableRegion(from);
  if (first.empty() || (!first.Contains(from, size) &&
                        !ReadableRegion(first.end).Contains(from + size - 1)))
    return false;
  const LastErrorSaver error_saver;
  return ReadProcessMemory(GetCurrentProcess(), ToPointer(from), to, size,
                           nullptr) != 0;
}

}  // namespace tickwalk::internal
