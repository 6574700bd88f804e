#include "arch/arm/instructions.h"

namespace tickwalk::internal::arm {
namespace {

using Kind = Flow::Kind;

// Zero if it cannot be read. Real code has no zero halfword.
uint32_t Half(MemoryView& code, uintptr_t pc) {
  return code.Read<uint16_t>(pc - 1).value_or(0);
}
uint32_t BothHalves(MemoryView& code, uintptr_t pc) {
  return Half(code, pc) << 16 | Half(code, pc + 2);
}

bool IsNarrowCall(uint32_t half) { return Matches(half, 0xff87, 0x4780); }
bool IsWideCall(uint32_t word) { return Matches(word, 0xf800c000, 0xf000c000); }

uint32_t ExpandImmediate(uint32_t bits) {
  constexpr uint32_t kRepeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
  if (Bits(bits, 11, 10) == 0)
    return Bits(bits, 7, 0) * kRepeats[Bits(bits, 9, 8)];
  return std::rotr(0x80 | Bits(bits, 6, 0),
                   static_cast<int>(Bits(bits, 11, 7)));
}

Kind TrackHighRegisters(uint32_t half, FrameTracker& frame) {
  enum Operation : uint32_t { kAdd, kCompare, kMove, kBx };
  const uint32_t operation = Bits(half, 9, 8);
  const uint32_t source = Bits(half, 6, 3);
  const uint32_t target = Bits(half, 7, 7) << 3 | Bits(half, 2, 0);
  if (operation == kBx || (operation == kMove && target == kPcNumber)) {
    return source == kLinkNumber ? Kind::kReturn : Kind::kIndirectJump;
  }
  if (operation == kMove) frame.Add(Tracked(target), Tracked(source), 0);
  if (operation == kAdd && target == kSpNumber) frame.Clobber(Reg::kSp);
  return Kind::kNext;
}

Kind TrackNarrow(uint32_t half, FrameTracker& frame) {
  const int64_t byte = Bits(half, 7, 0);
  const uint32_t low_register = Bits(half, 10, 8);
  if (Matches(half, 0xfc00, 0x4400)) return TrackHighRegisters(half, frame);
  if (Matches(half, 0xfe00, 0xb400))
    return TransferMany(
        frame, kPush | Bits(half, 7, 0) | Bits(half, 8, 8) << kLinkNumber);
  if (Matches(half, 0xfe00, 0xbc00))
    return TransferMany(
        frame, kPop | Bits(half, 7, 0) | Bits(half, 8, 8) << kPcNumber);
  if (Matches(half, 0xff00, 0xb000)) {  // add sp, sub sp
    frame.Add(Reg::kSp, Reg::kSp, (Bit(half, 7) ? -4 : 4) * (byte & 0x7f));
  } else if (Matches(half, 0xf800, 0xa800)) {  // add r, sp, #n
    frame.Add(Tracked(low_register), Reg::kSp, 4 * byte);
  } else if (Matches(half, 0xf000, 0x3000)) {  // adds, subs
    frame.Add(Tracked(low_register), Tracked(low_register),
              Bit(half, 11) ? -byte : byte);
  } else if (Matches(half, 0xf000, 0x9000)) {  // ldr, str at sp
    Transfer(frame, Bit(half, 11), low_register, Reg::kSp, 4 * byte);
  }
  return Kind::kNext;
}

Flow StepNarrow(uint32_t half, uintptr_t pc, FrameTracker& frame) {
  const auto go = [pc](Kind kind, int64_t halves = 0) {
    return Flow{kind, pc + 2, Displace(pc + 4, 2 * halves)};
  };
  if (half == 0 || Bits(half, 15, 8) == 0xde || Bits(half, 15, 8) == 0xbe)
    return {};  // udf, bkpt
  if (half == 0xbf00 || half == 0x46c0) return go(Kind::kPadding);
  if (half == 0x4778)
    return {Kind::kJump, pc + 2, AlignDown(pc + 4, 4)};  // bx pc, to A32
  if (IsNarrowCall(half)) return go(Kind::kCall);
  if (Matches(half, 0xf800, 0xe000))
    return go(Kind::kJump, SignExtend(half, 11));
  if (Bits(half, 15, 12) == 0xd && Bits(half, 11, 8) != 0xf)
    return go(Kind::kBranch, SignExtend(half, 8));
  if (Matches(half, 0xf500, 0xb100))
    return go(Kind::kBranch, Bits(half, 9, 9) << 5 | Bits(half, 7, 3));  // cbz
  return go(TrackNarrow(half, frame));
}

void TrackWideArithmetic(uint32_t word, FrameTracker& frame) {
  const Reg target = Tracked(Bits(word, 11, 8));
  const Reg source = Tracked(Bits(word, 19, 16));
  const uint32_t bits =
      Bits(word, 26, 26) << 11 | Bits(word, 14, 12) << 8 | Bits(word, 7, 0);
  const int64_t sign = Bit(word, 23) ? -1 : 1;
  if (Matches(word, 0xfbe08000, 0xf1000000) ||
      Matches(word, 0xfbe08000, 0xf1a00000)) {  // add.w, sub.w
    frame.Add(target, source, sign * ExpandImmediate(bits));
  } else if (Matches(word, 0xfbf08000, 0xf2000000) ||
             Matches(word, 0xfbf08000, 0xf2a00000)) {  // addw, subw
    frame.Add(target, source, sign * bits);
  } else if (Matches(word, 0xffef70f0, 0xea4f0000)) {  // mov.w
    frame.Add(target, Tracked(Bits(word, 3, 0)), 0);
  } else if (target == Reg::kSp) {
    frame.Clobber(Reg::kSp);
  }
}

Kind TrackWide(uint32_t word, FrameTracker& frame) {
  const bool is_load = Bit(word, 20);
  const uint32_t base = Bits(word, 19, 16);
  const uint32_t data = Bits(word, 15, 12);
  const int64_t byte = Bits(word, 7, 0);
  if (Matches(word, 0xfe400000, 0xe8000000)) return TransferMany(frame, word);
  if (Matches(word, 0xfe400000, 0xe8400000) &&
      (Bit(word, 24) || Bit(word, 21))) {  // ldrd, strd
    return TransferAt(
        frame, {is_load, Bit(word, 24), Bit(word, 21), data, Bits(word, 11, 8),
                base, (Bit(word, 23) ? 4 : -4) * byte});
  }
  if (Matches(word, 0xffe00000, 0xf8c00000)) {
    return TransferAt(
        frame, {is_load, true, false, data, data, base, Bits(word, 11, 0)});
  }
  if (Matches(word, 0xffe00800, 0xf8400800)) {
    return TransferAt(frame, {is_load, Bit(word, 10), Bit(word, 8), data, data,
                              base, Bit(word, 9) ? byte : -byte});
  }
  if (Matches(word, 0xfff0f800, 0xf850f000))
    return Kind::kIndirectJump;  // ldr pc, [r, r]
  if (Matches(word, 0xf8008000, 0xf0000000) ||
      Matches(word, 0xfe000000, 0xea000000))
    TrackWideArithmetic(word, frame);
  if (Bits(word, 31, 28) == 0xe) TrackVectorPushOrPop(frame, word);
  return Kind::kNext;
}

Flow StepWide(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
  const uint32_t word = BothHalves(code, pc);
  const auto go = [pc](Kind kind, int64_t halves = 0) {
    return Flow{kind, pc + 4, Displace(pc + 4, 2 * halves)};
  };
  const uint32_t sign = Bits(word, 26, 26);
  const uint32_t j1 = Bits(word, 13, 13);
  const uint32_t j2 = Bits(word, 11, 11);
  if (Matches(word, 0xfff0f000, 0xf7f0a000)) return {};  // udf.w
  if (word == 0xf3af8000) return go(Kind::kPadding);
  if (IsWideCall(word)) return go(Kind::kCall);
  if (Matches(word, 0xf800d000, 0xf0009000)) {
    const uint32_t high = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
    return go(Kind::kJump, SignExtend(high << 21 | Bits(word, 25, 16) << 11 |
                                          Bits(word, 10, 0),
                                      24));
  }
  if (Matches(word, 0xf800d000, 0xf0008000) && Bits(word, 25, 23) != 7) {
    const uint32_t high = sign << 2 | j2 << 1 | j1;
    return go(Kind::kBranch, SignExtend(high << 17 | Bits(word, 21, 16) << 11 |
                                            Bits(word, 10, 0),
                                        20));
  }
  if (Matches(word, 0xffffffe0,
              0xe8dff000)) {  // tbb, tbh: take the table's first case.
    return go(Kind::kJump, Bit(word, 4)
                               ? Half(code, pc + 4)
                               : code.Read<uint8_t>(pc + 3).value_or(0));
  }
  return go(TrackWide(word, frame));
}

}  // namespace

Flow StepThumb(MemoryView& code, uintptr_t pc, FrameTracker& frame) noexcept {
  const uint32_t half = Half(code, pc);
  return Bits(half, 15, 11) > 0x1c ? StepWide(code, pc, frame)
                                   : StepNarrow(half, pc, frame);
}

bool FollowsThumbCall(MemoryView& code, uintptr_t address) noexcept {
  return IsWideCall(BothHalves(code, address - 4)) ||
         IsNarrowCall(Half(code, address - 2));
}

bool ThumbPushesLink(MemoryView& code, uintptr_t pc) noexcept {
  const uint32_t word = BothHalves(code, pc);
  // The narrow form can also be the second half of a wide instruction.
  const bool is_narrow =
      Bits(word, 31, 24) == 0xb5 &&
      !Matches(BothHalves(code, pc - 2), 0xf8008000, 0xf0008000);
  return is_narrow || Matches(word, 0xffffe000, 0xe92d4000) ||
         word == 0xf84ded04;
}

}  // namespace tickwalk::internal::arm
