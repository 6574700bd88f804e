#include "arch/x86/decoder.h"

#include "base/byte_cursor.h"

namespace tickwalk::internal::x86 {
namespace {

constexpr uintptr_t kMaxLength = 15;

// What follows each opcode, sixteen opcodes a line:
//   .  nothing         m  ModRM             p  the byte is a prefix
//   b  imm8            B  ModRM, imm8       x  no such instruction
//   z  imm16 or imm32  Z  ModRM, the same   t  ModRM, and for `test` an imm
//   w  imm16           e  imm16, imm8       v  an imm of the operand's width
//   a  an address      f  a far address
// clang-format off
constexpr char kOneByteForms[] =
    "mmmmbz..mmmmbz.."   // 00
    "mmmmbz..mmmmbz.."   // 10
    "mmmmbzp.mmmmbzp."   // 20
    "mmmmbzp.mmmmbzp."   // 30
    "................"   // 40
    "................"   // 50
    "..mmppppzZbB...."   // 60
    "bbbbbbbbbbbbbbbb"   // 70
    "BZBBmmmmmmmmmmmm"   // 80
    "..........f....."   // 90
    "aaaa....bz......"   // a0
    "bbbbbbbbvvvvvvvv"   // b0
    "BBw.mmBZe.w..b.."   // c0
    "mmmmbb..mmmmmmmm"   // d0
    "bbbbbbbbzzfb...."   // e0
    "p.pp..tt......mm";  // f0
constexpr char kTwoByteForms[] =
    "mmmmx.....x.xm.B"   // 00
    "mmmmmmmmmmmmmmmm"   // 10
    "mmmmxxxxmmmmmmmm"   // 20
    "......x.xxxxxxxx"   // 30
    "mmmmmmmmmmmmmmmm"   // 40
    "mmmmmmmmmmmmmmmm"   // 50
    "mmmmmmmmmmmmmmmm"   // 60
    "BBBBmmm.mmxxmmmm"   // 70
    "zzzzzzzzzzzzzzzz"   // 80
    "mmmmmmmmmmmmmmmm"   // 90
    "...mBmmm...mBmmm"   // a0
    "mmmmmmmmmmBmmmmm"   // b0
    "mmBmBBBm........"   // c0
    "mmmmmmmmmmmmmmmm"   // d0
    "mmmmmmmmmmmmmmmm"   // e0
    "mmmmmmmmmmmmmmmm";  // f0
// clang-format on

class Decoder {
 public:
  Decoder(MemoryView& code, uintptr_t pc, bool is_64_bit)
      : bytes_(code, {pc, pc + kMaxLength}), is_64_bit_(is_64_bit) {}

  std::optional<Instruction> Run() {
    ReadOperands(ReadOpcode(ReadPrefixes()));
    if (!bytes_.ok()) return std::nullopt;
    result_.next = bytes_.position();
    result_.full_width = is_64_bit_ ? RexBit(3) != 0 : !short_operand_;
    return result_;
  }

 private:
  uint8_t Byte() { return bytes_.Read<uint8_t>(); }
  uint8_t RexBit(int bit) const {
    return static_cast<uint8_t>(((rex_ >> bit) & 1) << 3);
  }

  uint8_t ReadPrefixes() {
    for (;;) {
      const uint8_t byte = Byte();
      const bool is_rex = is_64_bit_ && (byte & 0xf0) == 0x40;
      if (!is_rex && kOneByteForms[byte] != 'p') return byte;
      rex_ = is_rex ? byte : 0;
      short_operand_ |= byte == 0x66;
      short_address_ |= byte == 0x67;
    }
  }

  // Returns the form of the operands.
  char ReadOpcode(uint8_t first) {
    ByteCursor ahead = bytes_;
    if (first == 0x0f) {
      const uint8_t second = Byte();
      if (second == 0x38 || second == 0x3a)
        return ReadVectorOpcode(second == 0x38 ? 2 : 3, 0);
      result_.opcode = 0x0f00 | second;
      return kTwoByteForms[second];
    }
    // In 32-bit code these bytes are older opcodes if a memory operand follows.
    if ((first == 0xc4 || first == 0xc5 || first == 0x62) &&
        (is_64_bit_ || ahead.Read<uint8_t>() >= 0xc0)) {
      const uint8_t payload = Byte();
      if (first == 0xc5) return ReadVectorOpcode(1, 0);
      return first == 0xc4 ? ReadVectorOpcode(payload & 0x1f, 1)
                           : ReadVectorOpcode(payload & 7, 2);
    }
    if (first == 0x8f && (ahead.Read<uint8_t>() & 0x38) != 0)
      return 'x';  // XOP
    result_.opcode = first;
    result_.reg = (first & 7) | RexBit(0);
    return kOneByteForms[first];
  }

  char ReadVectorOpcode(int map, unsigned prefix_bytes_left) {
    bytes_.Skip(prefix_bytes_left);
    const uint8_t opcode = Byte();
    result_.opcode = Instruction::kVector;
    if (map == 3 || (map == 1 && kTwoByteForms[opcode] == 'B')) return 'B';
    return map == 1 && opcode == 0x77 ? '.' : 'm';  // 0x77 is vzeroupper.
  }

  void ReadModRm() {
    const uint8_t modrm = Byte();
    const int mod = modrm >> 6;
    uint8_t base = modrm & 7;
    result_.reg = ((modrm >> 3) & 7) | RexBit(2);
    result_.is_memory = mod != 3;
    if (result_.is_memory && short_address_ && !is_64_bit_) {
      bytes_.Skip(mod == 0 ? (base == 6 ? 2 : 0) : static_cast<unsigned>(mod));
      return;
    }
    if (result_.is_memory && base == kSp) {
      const uint8_t sib = Byte();
      result_.has_index = (((sib >> 3) & 7) | RexBit(1)) != kSp;
      base = sib & 7;
    }
    const bool has_base = mod != 0 || base != kBp;
    if (has_base) result_.rm = base | RexBit(0);
    if (mod == 1) result_.displacement = static_cast<int32_t>(ReadSigned(1));
    if (mod == 2 || !has_base) result_.displacement = bytes_.Read<int32_t>();
  }

  int64_t ReadSigned(unsigned size) {
    switch (size) {
      case 1:
        return bytes_.Read<int8_t>();
      case 2:
        return bytes_.Read<int16_t>();
      case 4:
        return bytes_.Read<int32_t>();
      default:
        bytes_.Skip(size);
        return 0;
    }
  }

  unsigned ImmediateSize(char form) const {
    const unsigned sized = short_operand_ && RexBit(3) == 0 ? 2 : 4;
    switch (form) {
      case 'b':
      case 'B':
        return 1;
      case 'w':
        return 2;
      case 'e':
        return 3;
      case 'z':
      case 'Z':
        return sized;
      case 'f':
        return sized + 2;
      case 'v':
        return RexBit(3) != 0 ? 8 : sized;
      case 'a':
        return (is_64_bit_ ? 8U : 4U) / (short_address_ ? 2U : 1U);
      case 't':
        return result_.operation() > 1 ? 0 : result_.opcode == 0xf6 ? 1 : sized;
      default:
        return 0;
    }
  }

  void ReadOperands(char form) {
    if (form == 'x') bytes_.Fail();
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't') ReadModRm();
    result_.immediate = ReadSigned(ImmediateSize(form));
  }

  ByteCursor bytes_;
  bool is_64_bit_;
  uint8_t rex_ = 0;
  bool short_operand_ = false;
  bool short_address_ = false;
  Instruction result_;
};

}  // namespace

std::optional<Instruction> Decode(MemoryView& code, uintptr_t pc,
                                  bool is_64_bit) noexcept {
  return Decoder(code, pc, is_64_bit).Run();
}

}  // namespace tickwalk::internal::x86
