#ifndef TICKWALK_UNWIND_FRAME_H_
#define TICKWALK_UNWIND_FRAME_H_

#include <cstdint>

#include "arch/native.h"

namespace tickwalk::internal {

// The registers that common rules need, at one frame of a walk.
struct Frame {
  // Stands for a register whose value is not known. It is neither aligned nor
  // zero, so no step can take it for a frame or for the end of the stack.
  static constexpr uintptr_t kUnknown = UINTPTR_MAX;

  uintptr_t pc = 0;  // With its mode bits.
  uintptr_t sp = 0;
  uintptr_t fp = 0;
  uintptr_t alt_fp = 0;
  uintptr_t lr = 0;  // Meaningful only if interrupted.
  // The pc is the next instruction to run, not a return address.
  bool interrupted = false;

  static Frame From(const RegisterFile& registers, bool interrupted) {
    const auto get = [&](unsigned number) {
      return registers.Get(number).value_or(kUnknown);
    };
    return {registers.pc,
            get(Cpu::kSp),
            get(Cpu::kFp),
            get(Cpu::kAltFp),
            kHasLinkRegister ? get(Cpu::kLink) : 0,
            interrupted};
  }

  uintptr_t address() const { return pc & ~Cpu::kModeBits; }
  // A return address may be the first byte of another function, so a caller is
  // looked up within its call.
  uintptr_t lookup_address() const { return address() - (interrupted ? 0 : 1); }

  // Only a leaf that has not touched the stack shares sp with its caller.
  bool MayHaveCallerAt(uintptr_t caller_sp) const {
    return caller_sp > sp || (interrupted && caller_sp == sp);
  }
  // Whether a signal or a callee may have overwritten the slot.
  bool IsDead(uintptr_t slot) const {
    return slot < sp && sp - slot > (interrupted ? Cpu::kRedZone : 0);
  }
};

// What a guest needs to know of a walked frame, besides its address.
struct FramePlace {
  uintptr_t sp = 0;
  uintptr_t fp = 0;
  bool is_interrupted = false;
  bool is_runtimes = false;  // Its code is a RuntimeCode's.
  bool is_guessed = false;   // The runtime had to guess the step that led here.
  bool lacks_table = false;  // As generated code does.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_FRAME_H_
