#ifndef TICKWALK_DWARF_UNWIND_ROW_H_
#define TICKWALK_DWARF_UNWIND_ROW_H_

#include <cstdint>

#include "arch/native.h"
#include "base/unwind_rule.h"

namespace tickwalk::internal {

// All that a table says about one pc, in DWARF's terms.
struct UnwindRow {
  struct Recipe {
    enum class Kind : uint8_t {
      kSame,
      kUndefined,
      kAtOffset,      // [cfa + value]
      kIsOffset,      // cfa + value
      kInRegister,    // register `value`
      kAtExpression,  // [the expression at `value`]
      kIsExpression,  // the expression at `value`
    };
    Kind kind = Kind::kSame;
    int32_t value = 0;
  };

  // The cfa is register + offset, or with kCfaExpression the one at
  // `cfa_offset`.
  static constexpr uint16_t kCfaExpression = 0xfffe;
  uint16_t cfa_register = kNoDwarfRegister;
  uint16_t return_register = 0;
  int32_t cfa_offset = 0;
  bool is_signal_frame = false;
  uintptr_t origin = 0;  // The address that expressions are located from.
  AddressRange code;     // All the instructions that this row holds for.
  Recipe registers[Cpu::kRegisterCount];
};

// The row's short form, of kind kNeedsRow if it has none. Signal-safe.
UnwindRule ToRule(const UnwindRow& row) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_DWARF_UNWIND_ROW_H_
