#include "arch/x86/instructions.h"

#include "arch/x86/decoder.h"

namespace tickwalk::internal::x86 {
namespace {

Reg Tracked(uint8_t number) {
  return number == kSp ? Reg::kSp : number == kBp ? Reg::kFp : Reg::kOther;
}

// Other writes to bp need no tracking: code that uses it as a scratch register
// reloads it before returning.
class Effect {
 public:
  Effect(MemoryView& code, uintptr_t pc, const Instruction& instruction,
         FrameTracker& frame, bool is_64_bit)
      : code_(code),
        pc_(pc),
        in_(instruction),
        frame_(frame),
        word_(is_64_bit ? 8 : 4) {}

  Flow Apply() {
    const uint16_t op = in_.opcode;
    if (op >= 0x50 && op <= 0x57) return Push(Tracked(in_.reg));
    if (op >= 0x58 && op <= 0x5f) return Pop(Tracked(in_.reg));
    if ((op >= 0x70 && op <= 0x7f) || (op >= 0xe0 && op <= 0xe3) ||
        (op >= 0x0f80 && op <= 0x0f8f)) {
      return Go(Flow::Kind::kBranch);
    }
    switch (op) {
      case 0x68:
      case 0x6a:
      case 0x9c:  // push imm, pushf
        return Push(Reg::kOther);
      case 0x8f:
      case 0x9d:  // pop r/m, popf
        return Pop(Reg::kOther);
      case 0x60:
      case 0x61:  // pusha, popa
        return MoveSp((op == 0x60 ? -8 : 8) * word_);
      case 0x81:
      case 0x83:
        return ArithmeticWithImmediate();
      case 0x01:
      case 0x21:
      case 0x29:
      case 0x31:  // add, and, sub, xor r/m, r
        return Scramble(in_.is_memory ? kNoRegister : in_.rm);
      case 0x03:
      case 0x23:
      case 0x2b:
      case 0x33:
      case 0x87:  // the same r, r/m; xchg
        return Scramble(in_.reg);
      case 0x89:
      case 0x8b:
      case 0x8d:
        return Move();
      case 0x90:
        return Go(in_.reg == 0 ? Flow::Kind::kPadding : Flow::Kind::kNext);
      case 0x0f1e:
      case 0x0f1f:  // endbr, long nop
        return Go(Flow::Kind::kPadding);
      case 0xc9:  // leave
        frame_.Add(Reg::kSp, Reg::kFp, 0);
        return Pop(Reg::kFp);
      case 0xc2:
      case 0xc3:
        return Leave(Flow::Kind::kReturn);
      case 0xe8:  // A call to the next instruction only fetches the pc.
        return in_.immediate == 0 ? Push(Reg::kOther) : Go(Flow::Kind::kCall);
      case 0xe9:
      case 0xeb:
        return Go(Flow::Kind::kJump);
      case 0xff:
        return IndirectGroup();
      // Zeroed memory, enter, far transfers, int3, hlt, ud2 and ud1.
      case 0x00:
        return Go(in_.is_memory && in_.rm == 0 && in_.reg == 0
                      ? Flow::Kind::kStop
                      : Flow::Kind::kNext);
      case 0xc8:
      case 0x9a:
      case 0xca:
      case 0xcb:
      case 0xcf:
      case 0xea:
      case 0xcc:
      case 0xf4:
      case 0x0f0b:
      case 0x0fb9:
        return {};
      default:
        return Go(Flow::Kind::kNext);
    }
  }

 private:
  Flow Go(Flow::Kind kind) const {
    return {kind, in_.next, Displace(in_.next, in_.immediate)};
  }

  Flow MoveSp(int64_t offset) {
    frame_.Add(Reg::kSp, Reg::kSp, offset);
    return Go(Flow::Kind::kNext);
  }

  Flow Push(Reg source) {
    frame_.Store(source, Reg::kSp, -word_);
    return MoveSp(-word_);
  }

  Flow Pop(Reg target) {
    frame_.Load(target, Reg::kSp, 0);
    return MoveSp(word_);
  }

  Flow Leave(Flow::Kind kind) {
    Pop(Reg::kLink);
    if (!frame_.ReturnsThroughCallersTop()) return Go(kind);
    return Go(kind == Flow::Kind::kReturn ? Flow::Kind::kIndirectJump
                                          : Flow::Kind::kStop);
  }

  Flow Scramble(uint8_t target) {
    if (target == kSp) frame_.Clobber(Reg::kSp);
    return Go(Flow::Kind::kNext);
  }

  Flow ArithmeticWithImmediate() {
    constexpr uint8_t kAdd = 0;
    constexpr uint8_t kSub = 5;
    constexpr uint8_t kCmp = 7;
    if (in_.is_memory || in_.rm != kSp || in_.operation() == kCmp)
      return Go(Flow::Kind::kNext);
    if (in_.operation() == kAdd) return MoveSp(in_.immediate);
    return in_.operation() == kSub ? MoveSp(-in_.immediate) : Scramble(kSp);
  }

  Flow Move() {
    const bool is_lea = in_.opcode == 0x8d;
    const bool to_rm = in_.opcode == 0x89;
    // 32-bit assemblers pad with `lea esi, [esi]` and `mov esi, esi`.
    if (in_.full_width && in_.reg == in_.rm && is_lea == in_.is_memory &&
        !in_.has_index && in_.displacement == 0) {
      return Go(Flow::Kind::kPadding);
    }
    if (!in_.full_width) return Go(Flow::Kind::kNext);
    const Reg reg = Tracked(in_.reg);
    const Reg rm = in_.has_index ? Reg::kOther : Tracked(in_.rm);
    if (in_.is_memory && !is_lea) {
      to_rm ? frame_.Store(reg, rm, in_.displacement)
            : frame_.Load(reg, rm, in_.displacement);
      return Go(Flow::Kind::kNext);
    }
    frame_.Add(to_rm ? rm : reg, to_rm ? reg : rm, in_.displacement);
    // `push bp; mov bp, sp` after a call is the next function's prologue.
    const bool sets_up_frame =
        (to_rm ? rm : reg) == Reg::kFp && (to_rm ? reg : rm) == Reg::kSp;
    if (sets_up_frame && frame_.has_called() &&
        code_.Read<uint8_t>(pc_ - 1) == 0x55)
      return {};
    return Go(Flow::Kind::kNext);
  }

  Flow IndirectGroup() {
    switch (in_.operation()) {
      case 0:
      case 1:
        return Go(Flow::Kind::kNext);
      case 2:
        return Go(Flow::Kind::kCall);
      case 4:
        return IndirectJump();
      case 6:
        return Push(Reg::kOther);
      default:
        return {};
    }
  }

  Flow IndirectJump() {
    // Holds the GOT in 32-bit position-independent code.
    constexpr uint8_t kBx = 3;
    const bool through_got =
        in_.is_memory && !in_.has_index &&
        (in_.rm == kNoRegister || (word_ == 4 && in_.rm == kBx));
    if (!through_got) return Leave(Flow::Kind::kIndirectJump);
    // The resolver drops the two words that the lazy-binding stubs pushed.
    if (EntersResolver()) MoveSp(2 * word_);
    return Leave(Flow::Kind::kReturn);
  }

  // The first PLT entry is `push GOT[1]; jmp *GOT[2]`.
  bool EntersResolver() const {
    constexpr uintptr_t kPushLength = 6;
    const std::optional<Instruction> push =
        Decode(code_, pc_ - kPushLength, word_ == 8);
    if (!push || push->next != pc_ || push->opcode != 0xff ||
        push->operation() != 6)
      return false;
    const auto pc_step = static_cast<int64_t>(word_ == 8 ? in_.next - pc_ : 0);
    return in_.displacement + pc_step == push->displacement + word_;
  }

  MemoryView& code_;
  uintptr_t pc_;
  const Instruction& in_;
  FrameTracker& frame_;
  int64_t word_;
};

}  // namespace

Flow Step(MemoryView& code, uintptr_t pc, FrameTracker& frame,
          bool is_64_bit) noexcept {
  const std::optional<Instruction> instruction = Decode(code, pc, is_64_bit);
  return instruction ? Effect(code, pc, *instruction, frame, is_64_bit).Apply()
                     : Flow{};
}

TICKWALK_HOT bool FollowsCall(MemoryView& code, uintptr_t address,
                              bool is_64_bit) noexcept {
  if (code.Read<uint8_t>(address - 5) == 0xe8) return true;
  // Prefixes do not matter here: the rest is a call without them too.
  for (const uintptr_t length : {2U, 3U, 6U, 4U, 7U}) {
    if (code.Read<uint8_t>(address - length) != 0xff) continue;
    const std::optional<Instruction> call =
        Decode(code, address - length, is_64_bit);
    if (call && call->next == address && call->operation() == 2) return true;
  }
  return false;
}

}  // namespace tickwalk::internal::x86
