// The unwind tables of Windows x64, read directly: the system's own look-up
// takes a lock that a suspended thread may hold. Any bytes are safe input.
// Signal-safe.
#ifndef TICKWALK_ARCH_X64_PDATA_H_
#define TICKWALK_ARCH_X64_PDATA_H_

#include <cstdint>
#include <optional>

#include "arch/cpu_defaults.h"

namespace tickwalk::internal::x64 {

inline constexpr uint8_t kChained = 4;  // UNW_FLAG_CHAININFO

struct RuntimeFunction {  // Each from the image's base.
  uint32_t begin;
  uint32_t end;
  uint32_t unwind_info;
};

inline std::optional<RuntimeFunction> FindRuntimeFunction(
    MemoryView& memory, AddressRange pdata, uintptr_t offset) noexcept {
  const uintptr_t entry =
      FindLastEntry(pdata, sizeof(RuntimeFunction), [&](uintptr_t at) {
        return memory.Read<uint32_t>(at).value_or(UINT32_MAX) <= offset;
      });
  const std::optional<RuntimeFunction> function =
      entry != 0 ? memory.Read<RuntimeFunction>(entry) : std::nullopt;
  return function && offset < function->end ? function : std::nullopt;
}

std::optional<UnwindRule> ReadPdata(const OwnTable& table, uintptr_t pc,
                                    bool interrupted) noexcept;

}  // namespace tickwalk::internal::x64

#endif  // TICKWALK_ARCH_X64_PDATA_H_
