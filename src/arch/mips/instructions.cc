#include "arch/bit_fields.h"
#include "arch/mips/cpu.h"

namespace tickwalk::internal::mips {
namespace {

using Kind = Flow::Kind;

enum Opcode : uint32_t {
  kSpecial = 0x00,
  kCompareToZero = 0x01,
  kJ = 0x02,
  kJal = 0x03,
  kBeq = 0x04,
  kAddiu = 0x09,
  kFloat = 0x11,
  kDaddiu = 0x19,
  kLw = 0x23,
  kSw = 0x2b,
  kLd = 0x37,
  kSd = 0x3f,
};
enum Function : uint32_t {
  kJr = 0x08,
  kJalr = 0x09,
  kBreak = 0x0d,
  kAddu = 0x21,
  kOr = 0x25,
  kDaddu = 0x2d,
  kDsubu = 0x2f
};

struct Word {
  uint32_t bits;

  uint32_t opcode() const { return Bits(bits, 31, 26); }
  uint32_t rs() const { return Bits(bits, 25, 21); }
  uint32_t rt() const { return Bits(bits, 20, 16); }
  uint32_t rd() const { return Bits(bits, 15, 11); }
  int64_t immediate() const { return SignExtend(bits, 16); }
  bool Is(Function function) const {
    return opcode() == kSpecial && Bits(bits, 5, 0) == function;
  }
  bool is_linking_branch() const {
    return opcode() == kCompareToZero && Bits(rt(), 4, 2) == 4;
  }
  bool is_call() const {
    return opcode() == kJal || is_linking_branch() || (Is(kJalr) && rd() != 0);
  }
  bool is_branch() const {
    return Matches(opcode(), 0x2c, kBeq) ||
           (opcode() == kCompareToZero && rt() < 4) ||
           (opcode() == kFloat && rs() == 8);
  }
};

Reg Tracked(uint32_t number) {
  return number == Cpu::kSp     ? Reg::kSp
         : number == Cpu::kFp   ? Reg::kFp
         : number == Cpu::kLink ? Reg::kLink
                                : Reg::kOther;
}

void Track(Word word, FrameTracker& frame) {
  const Reg rs = Tracked(word.rs());
  const Reg rt = Tracked(word.rt());
  switch (word.opcode()) {
    case kAddiu:
    case kDaddiu:
      return frame.Add(rt, rs, word.immediate());
    case kLw:
    case kLd:
      return frame.Load(rt, rs, word.immediate());
    case kSw:
    case kSd:
      return frame.Store(rt, rs, word.immediate());
    default:
      break;
  }
  if ((word.Is(kOr) || word.Is(kAddu) || word.Is(kDaddu)) && word.rt() == 0) {
    frame.Add(Tracked(word.rd()), rs, 0);  // move
  } else if (word.opcode() == kSpecial && word.rd() == Cpu::kSp &&
             Bits(word.bits, 5, 4) == 2) {
    frame.Clobber(Reg::kSp);  // Arithmetic with another register.
  }
}

}  // namespace

Flow Cpu::Step(MemoryView& code, uintptr_t pc, FrameTracker& frame) {
  const std::optional<uint32_t> bits =
      pc % 4 == 0 ? code.Read<uint32_t>(pc) : std::nullopt;
  const Word word = {bits.value_or(kBreak)};
  if (word.Is(kBreak)) return {};
  Flow flow = {Kind::kBranch, pc + 8, Displace(pc + 4, 4 * word.immediate())};
  if (word.is_linking_branch() && flow.target == flow.next) {
    frame.Clobber(Reg::kLink);  // It only fetches the pc.
    flow.kind = Kind::kNext;
  } else if (word.is_call()) {
    flow.kind = Kind::kCall;
  } else if (word.Is(kJr) || word.Is(kJalr)) {
    constexpr uint32_t kCallee = 25;  // t9 holds the target of every PIC call.
    flow.kind = word.rs() == kLink || word.rs() == kCallee
                    ? Kind::kReturn
                    : Kind::kIndirectJump;
  } else if (word.opcode() == kJ) {
    flow = {Kind::kJump, pc + 8,
            AlignDown(pc + 4, uintptr_t{1} << 28) | Bits(word.bits, 25, 0)
                                                        << 2};
  } else if (word.opcode() == kBeq && word.rs() == word.rt()) {
    flow.kind = Kind::kJump;
  } else if (!word.is_branch()) {
    Track(word, frame);
    return {word.bits == 0 ? Kind::kPadding : Kind::kNext, pc + 4};
  }
  // A `likely` branch runs its delay slot only if taken: follow that way alone.
  const Word delayed = {code.Read<uint32_t>(pc + 4).value_or(0)};
  const bool is_likely = Matches(word.opcode(), 0x3c, 0x14);
  if (is_likely && Tracked(delayed.rt()) != Reg::kOther)
    flow.kind = Kind::kJump;
  Track(delayed, frame);
  return flow;
}

bool Cpu::FollowsCall(MemoryView& code, uintptr_t address) {
  return address % 4 == 0 &&
         Word{code.Read<uint32_t>(address - 8).value_or(0)}.is_call();
}

uintptr_t Cpu::FindPrologue(MemoryView& code, uintptr_t pc) {
  // Going back, first the store of the return address and then the frame's
  // making.
  bool saves_link = false;
  for (uintptr_t distance = 4; distance <= kMaxPrologueDistance && pc % 4 == 0;
       distance += 4) {
    const std::optional<uint32_t> bits = code.Read<uint32_t>(pc - distance);
    if (!bits) break;
    const Word word = {*bits};
    if (word.rs() != kSp) continue;
    saves_link |=
        (word.opcode() == kSw || word.opcode() == kSd) && word.rt() == kLink;
    const bool adds = word.opcode() == kAddiu || word.opcode() == kDaddiu;
    if (saves_link && adds && word.rt() == kSp && word.immediate() < 0)
      return pc - distance;
  }
  return 0;
}

}  // namespace tickwalk::internal::mips
