#include "unwind/dwarf_expression.h"

#include <utility>

#include "base/byte_cursor.h"

namespace tickwalk::internal {
namespace {

// DW_OP_*
enum Opcode : uint8_t {
  kAddress = 0x03,
  kDeref = 0x06,
  kConst1u = 0x08,
  kConst1s,
  kConst2u,
  kConst2s,
  kConst4u,
  kConst4s,
  kConst8u,
  kConst8s,
  kConstu,
  kConsts,
  kDup,
  kDrop,
  kOver,
  kPick,
  kSwap,
  kRot,
  kAbs = 0x19,
  kAnd,
  kDiv,
  kMinus,
  kMod,
  kMul,
  kNeg,
  kNot,
  kOr,
  kPlus,
  kPlusConst,
  kShl,
  kShr,
  kShra,
  kXor,
  kBranch,
  kEq,
  kGe,
  kGt,
  kLe,
  kLt,
  kNe,
  kSkip,
  kLit0 = 0x30,
  kLit31 = 0x4f,
  kBreg0 = 0x70,
  kBreg31 = 0x8f,
  kBregx = 0x92,
  kNop = 0x96,
};

std::optional<uintptr_t> Combine(uint8_t opcode, uintptr_t a, uintptr_t b) {
  constexpr uintptr_t kBits = 8 * kWordSize;
  const auto signed_a = static_cast<intptr_t>(a);
  const auto signed_b = static_cast<intptr_t>(b);
  if ((opcode == kDiv || opcode == kMod) && b == 0) return std::nullopt;
  switch (opcode) {
    case kAnd:
      return a & b;
    case kOr:
      return a | b;
    case kXor:
      return a ^ b;
    case kPlus:
      return a + b;
    case kMinus:
      return a - b;
    case kMul:
      return a * b;
    case kDiv:
      return signed_b == -1 ? 0 - a
                            : static_cast<uintptr_t>(signed_a / signed_b);
    case kMod:
      return a % b;
    case kShl:
      return b < kBits ? a << b : 0;
    case kShr:
      return b < kBits ? a >> b : 0;
    case kShra:
      return static_cast<uintptr_t>(signed_a >> (b < kBits ? b : kBits - 1));
    case kEq:
      return a == b;
    case kNe:
      return a != b;
    case kGe:
      return signed_a >= signed_b;
    case kGt:
      return signed_a > signed_b;
    case kLe:
      return signed_a <= signed_b;
    case kLt:
      return signed_a < signed_b;
    default:
      return std::nullopt;
  }
}

class Machine {
 public:
  Machine(MemoryView& table, AddressRange code, const RegisterFile& registers,
          StackReader& stack)
      : table_(table),
        code_(code),
        cursor_(table, code),
        registers_(registers),
        stack_(stack) {}

  std::optional<uintptr_t> Run(std::optional<uintptr_t> initial) {
    constexpr int kMaxSteps = 256;
    if (initial) Push(initial);
    for (int steps = 0; !cursor_.AtEnd(); ++steps) {
      steps < kMaxSteps ? Execute(cursor_.Read<uint8_t>()) : cursor_.Fail();
    }
    const uintptr_t result = Pop();
    return cursor_.ok() ? std::optional(result) : std::nullopt;
  }

 private:
  static constexpr size_t kDepth = 16;

  void Push(std::optional<uintptr_t> value) {
    if (!value || size_ == kDepth) return cursor_.Fail();
    values_[size_++] = *value;
  }
  template <typename T>
  void PushNumber(T value) {
    Push(static_cast<uintptr_t>(value));
  }

  uintptr_t& At(size_t depth) {
    if (depth < size_) return values_[size_ - 1 - depth];
    cursor_.Fail();
    return values_[0];
  }

  uintptr_t Pop() {
    const uintptr_t value = At(0);
    if (size_ > 0) --size_;
    return value;
  }

  void PushRegister(uint64_t number) {
    const int64_t offset = cursor_.ReadSleb128();
    const std::optional<uintptr_t> value = registers_.Get(number);
    value ? Push(Displace(*value, offset)) : cursor_.Fail();
  }

  void Jump(bool taken) {
    const auto offset = cursor_.Read<int16_t>();
    const uintptr_t target = Displace(cursor_.position(), offset);
    if (target < code_.begin) cursor_.Fail();
    if (taken && cursor_.ok())
      cursor_ = ByteCursor(table_, {target, code_.end});
  }

  void Execute(uint8_t opcode) {
    if (opcode >= kLit0 && opcode <= kLit31) return PushNumber(opcode - kLit0);
    if (opcode >= kBreg0 && opcode <= kBreg31)
      return PushRegister(opcode - kBreg0);
    switch (opcode) {
      case kNop:
        return;
      case kBregx:
        return PushRegister(cursor_.ReadUleb128());
      case kDeref:
        return Push(stack_.Read(Pop()));
      case kAddress:
        return Push(cursor_.Read<uintptr_t>());
      case kConst1u:
        return PushNumber(cursor_.Read<uint8_t>());
      case kConst1s:
        return PushNumber(intptr_t{cursor_.Read<int8_t>()});
      case kConst2u:
        return PushNumber(cursor_.Read<uint16_t>());
      case kConst2s:
        return PushNumber(cursor_.Read<int16_t>());
      case kConst4u:
        return PushNumber(cursor_.Read<uint32_t>());
      case kConst4s:
        return PushNumber(cursor_.Read<int32_t>());
      case kConst8u:
      case kConst8s:
        return PushNumber(cursor_.Read<uint64_t>());
      case kConstu:
        return PushNumber(cursor_.ReadUleb128());
      case kConsts:
        return PushNumber(cursor_.ReadSleb128());
      case kDup:
        return Push(At(0));
      case kOver:
        return Push(At(1));
      case kPick:
        return Push(At(cursor_.Read<uint8_t>()));
      case kDrop:
        Pop();
        return;
      case kSwap:
        return std::swap(At(0), At(1));
      case kRot:
        std::swap(At(0), At(1));
        return std::swap(At(1), At(2));
      case kAbs:
        At(0) = static_cast<intptr_t>(At(0)) < 0 ? 0 - At(0) : At(0);
        return;
      case kNeg:
        return Push(0 - Pop());
      case kNot:
        return Push(~Pop());
      case kPlusConst:
        return PushNumber(Pop() + cursor_.ReadUleb128());
      case kSkip:
        return Jump(true);
      case kBranch:
        return Jump(Pop() != 0);
      default: {
        const uintptr_t right = Pop();
        return Push(Combine(opcode, Pop(), right));
      }
    }
  }

  MemoryView& table_;
  AddressRange code_;
  ByteCursor cursor_;
  const RegisterFile& registers_;
  StackReader& stack_;
  uintptr_t values_[kDepth] = {};
  size_t size_ = 0;
};

}  // namespace

std::optional<uintptr_t> EvaluateExpression(MemoryView& table,
                                            uintptr_t address,
                                            std::optional<uintptr_t> initial,
                                            const RegisterFile& registers,
                                            StackReader& stack) noexcept {
  ByteCursor header(table, {address, table.range().end});
  const AddressRange code = header.Skip(header.ReadUleb128());
  if (!header.ok()) return std::nullopt;
  return Machine(table, code, registers, stack).Run(initial);
}

}  // namespace tickwalk::internal
