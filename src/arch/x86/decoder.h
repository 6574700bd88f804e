// Splits x86 machine code, 32-bit or 64-bit, into instructions and operands.
#ifndef TICKWALK_ARCH_X86_DECODER_H_
#define TICKWALK_ARCH_X86_DECODER_H_

#include <cstdint>
#include <optional>

#include "base/memory_view.h"

namespace tickwalk::internal::x86 {

inline constexpr uint8_t kSp = 4;  // Register numbers in instructions.
inline constexpr uint8_t kBp = 5;
inline constexpr uint8_t kNoRegister = 0xff;

struct Instruction {
  // 0x0f00 plus the second byte for a two-byte opcode, and kVector for the
  // longer and the VEX-like forms, none of which touches a frame.
  static constexpr uint16_t kVector = 0xffff;

  uintptr_t next = 0;
  int64_t immediate = 0;
  int32_t displacement = 0;
  uint16_t opcode = 0;
  bool full_width = false;  // The operands are as wide as a pointer.
  bool is_memory = false;
  bool has_index = false;
  uint8_t reg = kNoRegister;  // ModRM's reg field, or the one in the opcode.
  // The other register, or the memory operand's base.
  uint8_t rm = kNoRegister;

  // What ModRM's reg field selects within an opcode group.
  uint8_t operation() const { return reg & 7; }
};

// Signal-safe.
std::optional<Instruction> Decode(MemoryView& code, uintptr_t pc,
                                  bool is_64_bit) noexcept;

}  // namespace tickwalk::internal::x86

#endif  // TICKWALK_ARCH_X86_DECODER_H_
