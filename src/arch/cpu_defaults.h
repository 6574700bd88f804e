#ifndef TICKWALK_ARCH_CPU_DEFAULTS_H_
#define TICKWALK_ARCH_CPU_DEFAULTS_H_

#include <cstdint>

#include "arch/code_scan.h"
#include "base/unwind_rule.h"

namespace tickwalk::internal {

inline constexpr unsigned kNoDwarfRegister = 0xffff;

// A module's unwind table in a format that belongs to its CPU.
struct OwnTable {
  MemoryView& data;
  MemoryView& code;
  AddressRange index;  // Of sorted entries.
  uintptr_t base;      // The module's.
};

// cfa = keeper + cfa_offset, with the return address just below it.
struct SavedSpRule {
  uint8_t keeper;  // A register's DWARF number.
  uint32_t cfa_offset;
  uint32_t fp_slot;  // As in UnwindRule.
};

// The address of the last entry for which `is_at_or_before` holds, or 0.
template <typename Predicate>
uintptr_t FindLastEntry(AddressRange index, uintptr_t entry_size,
                        Predicate is_at_or_before) {
  uintptr_t low = 0;
  for (uintptr_t high = index.size() / entry_size; low < high;) {
    const uintptr_t middle = low + (high - low) / 2;
    is_at_or_before(index.begin + middle * entry_size) ? low = middle + 1
                                                       : high = middle;
  }
  return low == 0 ? 0 : index.begin + (low - 1) * entry_size;
}

// Each CPU's folder has a `cpu.h` with a `struct Cpu` derived from this one. It
// overrides what differs, and adds:
//
//   kRegisterCount, kSp, kFp   DWARF numbers; higher registers are not followed
//   kCallAlignment             of sp at a call
//   Step(code, pc, frame)      a StepFunction
//   FollowsCall(code, address) whether a call instruction ends at the address
//
// Everything there works on plain bytes and is signal-safe.
struct CpuDefaults {
  static constexpr unsigned kAltFp = kNoDwarfRegister;
  static constexpr unsigned kLink = kNoDwarfRegister;
  // Carries an exception to its handler. Only an unwinder's routines save it.
  static constexpr unsigned kExceptionRegister = 0;
  // Bytes below sp that a signal leaves alone.
  static constexpr uintptr_t kRedZone = 0;
  // Bits of a code address that select an instruction set.
  static constexpr uintptr_t kModeBits = 0;
  // The type of the ELF segment that ReadOwnTable reads, if there is one.
  static constexpr uint32_t kOwnTableSegment = 0;

  // Follows the frame pointer, for a frame at `pc`.
  static constexpr UnwindRule FrameRecordRule(uintptr_t /*pc*/) { return {}; }
  // The same, where compilers differ.
  static constexpr UnwindRule OtherFrameRecordRule(uintptr_t /*pc*/) {
    return {};
  }

  // Where the function at `pc` saves its return address and makes its frame, or
  // 0. It serves functions that never return, on CPUs that can be read
  // backward.
  static constexpr uintptr_t kMaxPrologueDistance = 16384;
  static uintptr_t FindPrologue(MemoryView& /*code*/, uintptr_t /*pc*/) {
    return 0;
  }

  // For code without a table that keeps sp in a register of its own choice.
  static std::optional<SavedSpRule> FindSavedSp(MemoryView& /*code*/,
                                                uintptr_t /*pc*/) {
    return std::nullopt;
  }

  static std::optional<UnwindRule> ReadOwnTable(const OwnTable& /*table*/,
                                                uintptr_t /*pc*/,
                                                bool /*interrupted*/) {
    return std::nullopt;
  }

  // Whether `address` is where a Boost.Context fiber's function would return
  // to. That code has no unwind table, and no call precedes it.
  static bool IsFiberExit(MemoryView& /*code*/, uintptr_t /*address*/) {
    return false;
  }

  // A count that rises steadily with time, or 0. See CounterClock.
  static uint64_t ReadCounter() { return 0; }

  // Removes what is not address from a saved return address.
  static constexpr uintptr_t StripReturnAddress(uintptr_t value) {
    return value;
  }
};

// The usual frame record: fp points at the caller's fp, with the return address
// one word above.
constexpr UnwindRule LinkedFrameRule(uint32_t word_size) {
  return {.kind = UnwindRule::Kind::kFromFp,
          .trust = UnwindRule::Trust::kGuessed,
          .cfa_offset = 2 * word_size,
          .return_slot = word_size,
          .fp_slot = 2 * word_size};
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_ARCH_CPU_DEFAULTS_H_
