#include "arch/bit_fields.h"
#include "arch/riscv64/cpu.h"

namespace tickwalk::internal::riscv64 {
namespace {

using Kind = Flow::Kind;

// What unwinding needs of an instruction. A compressed one is given as the
// full one that it stands for.
struct Instruction {
  enum Operation : uint8_t {
    kTrap,
    kOther,  // Writes `target`, with a value that is not followed.
    kAdd,    // target = base + offset
    kLoad,   // target = [base + offset]
    kStore,  // [base + offset] = target
    kBranch,
    kJump,          // To pc + offset. `target` gets the return address.
    kJumpRegister,  // To `base`. `target` gets the return address.
  };
  Operation operation = kTrap;
  uint32_t target = 0;
  uint32_t base = 0;
  int64_t offset = 0;

  bool is_call() const { return operation >= kJump && target == Cpu::kLink; }
};
using enum Instruction::Operation;

// Offsets are scattered over an instruction. This moves one piece into place.
uint32_t Piece(uint32_t word, unsigned high, unsigned low, unsigned place) {
  return Bits(word, high, low) << place;
}

Instruction DecodeFull(uint32_t word) {
  const uint32_t rd = Bits(word, 11, 7);
  const uint32_t rs1 = Bits(word, 19, 15);
  const uint32_t function = Bits(word, 14, 12);
  const int64_t immediate = SignExtend(Bits(word, 31, 20), 12);
  switch (Bits(word, 6, 0)) {
    case 0x03:  // Loads, of which 3 is ld.
      return {function == 3 ? kLoad : kOther, rd, rs1, immediate};
    case 0x13:  // Arithmetic with a constant, of which 0 is addi.
      return {function == 0 ? kAdd : kOther, rd, rs1, immediate};
    case 0x17:  // auipc
    case 0x1b:  // The rest of the integer arithmetic.
    case 0x33:
    case 0x37:
    case 0x3b:
      return {kOther, rd};
    case 0x23:  // Stores, of which 3 is sd.
      if (function != 3) return {kOther};
      return {kStore, Bits(word, 24, 20), rs1,
              SignExtend(Piece(word, 31, 25, 5) | rd, 12)};
    case 0x63:
      return {kBranch, 0, 0,
              SignExtend(Piece(word, 31, 31, 12) | Piece(word, 7, 7, 11) |
                             Piece(word, 30, 25, 5) | Piece(word, 11, 8, 1),
                         13)};
    case 0x67:
      return {kJumpRegister, rd, rs1};
    case 0x6f:
      return {kJump, rd, 0,
              SignExtend(Piece(word, 31, 31, 20) | Piece(word, 19, 12, 12) |
                             Piece(word, 20, 20, 11) | Piece(word, 30, 21, 1),
                         21)};
    default:  // ebreak and unimp end a path.
      return {word == 0x00100073 || word == 0xc0001073 ? kTrap : kOther};
  }
}

Instruction DecodeCompressed(uint32_t half) {
  const uint32_t rd = Bits(half, 11, 7);
  const uint32_t rs2 = Bits(half, 6, 2);
  const uint32_t sign = Bits(half, 12, 12);
  // Fields of three bits name the registers from 8 on.
  const uint32_t short_high = 8 + Bits(half, 9, 7);
  const uint32_t short_low = 8 + Bits(half, 4, 2);
  // In octal: the quadrant, then the function.
  switch (Piece(half, 1, 0, 3) | Bits(half, 15, 13)) {
    case 000:  // c.addi4spn
      if (half == 0) return {};
      return {kAdd, short_low, Cpu::kSp,
              Piece(half, 10, 7, 6) | Piece(half, 12, 11, 4) |
                  Piece(half, 5, 5, 3) | Piece(half, 6, 6, 2)};
    case 002:  // c.lw, c.ld
    case 003:
      return {kOther, short_low};
    case 010:  // c.addi
      return {kAdd, rd, rd, SignExtend(sign << 5 | rs2, 6)};
    case 013:  // c.addi16sp, c.lui
      if (rd != Cpu::kSp) return {kOther, rd};
      return {
          kAdd, rd, rd,
          SignExtend(sign << 9 | Piece(half, 4, 3, 7) | Piece(half, 5, 5, 6) |
                         Piece(half, 2, 2, 5) | Piece(half, 6, 6, 4),
                     10)};
    case 011:  // c.addiw, c.li, c.slli, c.lwsp
    case 012:
    case 020:
    case 022:
      return {kOther, rd};
    case 014:  // Other arithmetic.
      return {kOther, short_high};
    case 015:  // c.j
      return {kJump, 0, 0,
              SignExtend(sign << 11 | Piece(half, 8, 8, 10) |
                             Piece(half, 10, 9, 8) | Piece(half, 6, 6, 7) |
                             Piece(half, 7, 7, 6) | Piece(half, 2, 2, 5) |
                             Piece(half, 11, 11, 4) | Piece(half, 5, 3, 1),
                         12)};
    case 016:  // c.beqz, c.bnez
    case 017:
      return {
          kBranch, 0, 0,
          SignExtend(sign << 8 | Piece(half, 6, 5, 6) | Piece(half, 2, 2, 5) |
                         Piece(half, 11, 10, 3) | Piece(half, 4, 3, 1),
                     9)};
    case 023:  // c.ldsp
      return {kLoad, rd, Cpu::kSp,
              Piece(half, 4, 2, 6) | sign << 5 | Piece(half, 6, 5, 3)};
    case 024:  // c.mv and c.add, or with no second register c.jr and c.jalr
      if (rs2 != 0) return {sign == 0 ? kAdd : kOther, rd, rs2};
      return {rd != 0 ? kJumpRegister : kTrap, sign * Cpu::kLink, rd};
    case 027:  // c.sdsp
      return {kStore, rs2, Cpu::kSp,
              Piece(half, 9, 7, 6) | Piece(half, 12, 10, 3)};
    default:
      return {kOther};
  }
}

Instruction Decode(MemoryView& code, uintptr_t pc, uintptr_t* size) {
  const uint32_t half = pc % 2 == 0 ? code.Read<uint16_t>(pc).value_or(0) : 0;
  *size = Bits(half, 1, 0) == 3 ? 4 : 2;
  if (*size == 2) return DecodeCompressed(half);
  const std::optional<uint32_t> word = code.Read<uint32_t>(pc);
  return word ? DecodeFull(*word) : Instruction();
}

Reg Tracked(uint32_t number) {
  return number == Cpu::kSp     ? Reg::kSp
         : number == Cpu::kFp   ? Reg::kFp
         : number == Cpu::kLink ? Reg::kLink
                                : Reg::kOther;
}

}  // namespace

Flow Cpu::Step(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
  uintptr_t size = 0;
  const Instruction it = Decode(code, pc, &size);
  const auto go = [&](Kind kind) {
    return Flow{kind, pc + size, Displace(pc, it.offset)};
  };
  if (it.is_call()) return go(Kind::kCall);
  switch (it.operation) {
    case kTrap:
      return {};
    case kBranch:
      return go(Kind::kBranch);
    case kJump:
      return go(Kind::kJump);
    case kJumpRegister:
      // Tail calls jump through t1, and the stubs of the PLT through t3.
      return go(it.base == kLink || it.base == 6 || it.base == 28
                    ? Kind::kReturn
                    : Kind::kIndirectJump);
    case kAdd:
      if (it.target == 0) return go(Kind::kPadding);
      frame.Add(Tracked(it.target), Tracked(it.base), it.offset);
      break;
    case kLoad:
      frame.Load(Tracked(it.target), Tracked(it.base), it.offset);
      break;
    case kStore:
      frame.Store(Tracked(it.target), Tracked(it.base), it.offset);
      break;
    case kOther:
      frame.Clobber(Tracked(it.target));
      break;
  }
  return go(Kind::kNext);
}

bool Cpu::FollowsCall(MemoryView& code, uintptr_t address) {
  uintptr_t size = 0;
  return (Decode(code, address - 4, &size).is_call() && size == 4) ||
         (Decode(code, address - 2, &size).is_call() && size == 2);
}

uintptr_t Cpu::FindPrologue(MemoryView& code, uintptr_t pc) {
  // Going back, the store of the return address comes first, and then the
  // instruction that makes the frame.
  bool saves_link = false;
  for (uintptr_t back = 2, size = 0;
       back <= kMaxPrologueDistance && code.range().Contains(pc - back);
       back += 2) {
    const Instruction it = Decode(code, pc - back, &size);
    if (it.base != kSp) continue;
    saves_link |= it.operation == kStore && it.target == kLink;
    if (saves_link && it.operation == kAdd && it.target == kSp && it.offset < 0)
      return pc - back;
  }
  return 0;
}

}  // namespace tickwalk::internal::riscv64
