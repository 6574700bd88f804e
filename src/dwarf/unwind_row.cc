#include "dwarf/unwind_row.h"

#include <optional>

namespace tickwalk::internal {
namespace {

using Recipe = UnwindRow::Recipe;

// How far below the cfa a register is saved: 0 if it is unchanged.
std::optional<uint32_t> SlotOf(const UnwindRow& row, unsigned number) {
  if (number >= Cpu::kRegisterCount) return 0;
  const Recipe& recipe = row.registers[number];
  if (recipe.kind == Recipe::Kind::kSame) return 0;
  if (recipe.kind != Recipe::Kind::kAtOffset || recipe.value >= 0)
    return std::nullopt;
  return 0 - static_cast<uint32_t>(recipe.value);
}

}  // namespace

UnwindRule ToRule(const UnwindRow& row) noexcept {
  using Kind = UnwindRule::Kind;
  if (row.registers[row.return_register].kind == Recipe::Kind::kUndefined) {
    return {.kind = Kind::kOutermost};
  }
  const Kind kind = row.cfa_register == Cpu::kSp   ? Kind::kFromSp
                    : row.cfa_register == Cpu::kFp ? Kind::kFromFp
                    : kHasAltFp && row.cfa_register == Cpu::kAltFp
                        ? Kind::kFromAltFp
                        : Kind::kNeedsRow;
  const std::optional<uint32_t> return_slot = SlotOf(row, row.return_register);
  const std::optional<uint32_t> fp_slot = SlotOf(row, Cpu::kFp);
  const std::optional<uint32_t> alt_fp_slot = SlotOf(row, Cpu::kAltFp);
  if (kind == Kind::kNeedsRow || row.is_signal_frame || row.cfa_offset < 0 ||
      !return_slot || !fp_slot || !alt_fp_slot ||
      row.registers[Cpu::kSp].kind != Recipe::Kind::kSame ||
      (*return_slot == 0 && row.return_register != Cpu::kLink)) {
    return {.kind = Kind::kNeedsRow};
  }
  return {.kind = kind,
          .cfa_offset = static_cast<uint32_t>(row.cfa_offset),
          .return_slot = *return_slot,
          .fp_slot = *fp_slot,
          .alt_fp_slot = *alt_fp_slot};
}

}  // namespace tickwalk::internal
