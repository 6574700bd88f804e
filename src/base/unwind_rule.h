#ifndef TICKWALK_BASE_UNWIND_RULE_H_
#define TICKWALK_BASE_UNWIND_RULE_H_

#include <cstdint>

namespace tickwalk::internal {

// How to get from a frame to its caller, for one pc. With cfa = base +
// cfa_offset:
//
//   sp' = cfa
//   pc' = return_slot ? [cfa - return_slot] : lr
//   fp' = fp_slot     ? [cfa - fp_slot]     : fp     and likewise alt_fp
//
// alt_fp is the second frame pointer of a CPU that has two.
struct UnwindRule {
  enum class Kind : uint8_t {
    kFromSp,
    kFromFp,
    kFromAltFp,
    kNeedsRow,     // Does not fit this form: evaluate the table's whole row.
    kSignalFrame,  // A native context lies at sp + cfa_offset.
    kOutermost,
    kFiberStart,  // Outermost as well.
    kNone,        // The pc is code, but nothing describes its frame.
    kByRuntime,   // Ask the RuntimeCode. It is never cached.
  };
  enum class Trust : uint8_t {
    kExact,
    kGuessed,
    kDoubtful,  // A guess that holds only if it gives a cfa aligned for a call.
  };

  Kind kind = Kind::kNone;
  Trust trust = Trust::kExact;
  uint32_t cfa_offset = 0;
  uint32_t return_slot = 0;
  uint32_t fp_slot = 0;
  uint32_t alt_fp_slot = 0;
  // MSVC saves fp in its caller's argument space: fp' = [cfa + fp_slot - 8].
  bool fp_is_above = false;

  constexpr bool has_base() const { return kind <= Kind::kFromAltFp; }
  friend constexpr bool operator==(const UnwindRule&,
                                   const UnwindRule&) = default;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_UNWIND_RULE_H_
