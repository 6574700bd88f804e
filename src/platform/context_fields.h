// For each system's ReadContext. Signal-safe.
#ifndef TICKWALK_PLATFORM_CONTEXT_FIELDS_H_
#define TICKWALK_PLATFORM_CONTEXT_FIELDS_H_

#include <cstdint>

#include "arch/native.h"
#include "base/address.h"

namespace tickwalk::internal {

// A field of a context, which may lie on a sampled stack.
template <typename T>
uintptr_t Field(const T& field) {
  return static_cast<uintptr_t>(LoadForeign<T>(ToAddress(&field)));
}

// Sets the pc, and the registers from DWARF number 0 on.
template <typename... Fields>
void SetRegisters(RegisterFile* registers, uintptr_t pc,
                  const Fields&... fields) {
  unsigned number = 0;
  (registers->Set(number++, Field(fields)), ...);
  registers->pc = pc;
}

// The same from an array that is in DWARF's order.
template <typename T>
void SetRegisterArray(RegisterFile* registers, uintptr_t pc, const T* fields,
                      unsigned count) {
  for (unsigned number = 0; number < count; ++number)
    registers->Set(number, Field(fields[number]));
  registers->pc = pc;
}

// ARM keeps the Thumb bit in its status register.
inline uintptr_t WithThumbBit(uintptr_t pc, uintptr_t status) {
  return pc | ((status >> 5) & 1);
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_CONTEXT_FIELDS_H_
