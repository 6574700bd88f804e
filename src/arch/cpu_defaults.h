#ifndef TICKWALK_ARCH_CPU_DEFAULTS_H_
#define TICKWALK_ARCH_CPU_DEFAULTS_H_

#include <cstdint>

#include "arch/code_scan.h"
#include "base/unwind_rule.h"

namespace tickwalk::internal {

inline constexpr unsigned kNoDwarfRegister = 0xffff;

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

  // Follows the frame pointer, for a frame at `pc`.
  static constexpr UnwindRule FrameRecordRule(uintptr_t /*pc*/) { return {}; }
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
