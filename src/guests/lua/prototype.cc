#include "guests/lua/prototype.h"

#include <algorithm>

namespace tickwalk::internal {

namespace {

constexpr uint8_t kBasicType = 15;  // The other bits give its variant.

uint32_t OperandAt(uint32_t instruction, uint32_t shift) {
  return instruction >> shift & 0xff;
}

}  // namespace

std::optional<LuaPrototype> LuaPrototype::Of(const LuaLayout& layout,
                                             GuestReader reader,
                                             uintptr_t closure,
                                             uintptr_t next) noexcept {
  LuaPrototype found(layout, reader);
  if (reader.Read<uint8_t>(closure + layout.object_type) !=
      layout.function_type)
    return std::nullopt;
  found.address_ = reader.Read(closure + layout.closure_prototype);
  if (reader.Read<uint8_t>(found.address_ + layout.object_type) !=
      layout.prototype_type)
    return std::nullopt;
  const uintptr_t begin = reader.Read(found.address_ + layout.code);
  found.code_ = {begin, begin + kInstructionSize *
                                    reader.Read<uint32_t>(found.address_ +
                                                          layout.code_count)};
  if (next < found.code_.begin || next > found.code_.end) return std::nullopt;
  found.MoveTo(next);
  return found;
}

// From 5.4 each instruction has a byte with its change of line. At least every
// 128th has its line in a second table instead.
uint32_t LuaPrototype::Line() const noexcept {
  const uintptr_t lines = reader_.Read(address_ + layout_->lines);
  if (lines == 0 || next_ == 0) return first_line();
  if (layout_->absolute_lines == 0)
    return reader_.Read<uint32_t>(lines + (next_ - 1) * sizeof(uint32_t));
  struct Absolute {
    uint32_t instruction;
    uint32_t line;
  };
  const uintptr_t table = reader_.Read(address_ + layout_->absolute_lines);
  uint32_t line = first_line();
  uint32_t start = 0;
  for (uint32_t low = 0, high = reader_.Read<uint32_t>(
                             address_ + layout_->absolute_line_count);
       low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    const auto entry =
        reader_.Read<Absolute>(table + middle * sizeof(Absolute));
    if (entry.instruction >= next_) {
      high = middle;
      continue;
    }
    low = middle + 1;
    line = entry.line;
    start = entry.instruction + 1;
  }
  constexpr uint32_t kMaxChanges = 256;
  for (GuestBytes changes(
           reader_,
           {lines + start, lines + std::min(next_, start + kMaxChanges)});
       !changes.AtEnd();)
    line += static_cast<uint32_t>(static_cast<int8_t>(changes.Next()));
  return line;
}

// A chunk that was given no name has its source text in place of one, which a
// profile must not reveal.
void LuaPrototype::WriteFile(GuestFrameWriter& out) const noexcept {
  const uintptr_t text = source() + layout_->string_text;
  const char kind = reader_.Read<char>(text);
  kind == '@' || kind == '=' ? out.AddUtf8(reader_, text + 1)
                             : out.AddUtf8("[string]");
}

bool LuaPrototype::IsAtCall() const noexcept {
  const uint32_t operation =
      next_ != 0 ? OperationOf(InstructionAt(next_ - 1)) : layout_->op_move;
  return operation == layout_->op_call || operation == layout_->op_tail_call;
}

uintptr_t LuaPrototype::ItemAt(uint32_t array, uint32_t count, uint32_t size,
                               uint32_t index) const {
  return index < reader_.Read<uint32_t>(address_ + count)
             ? reader_.Read(address_ + array) + uintptr_t{index} * size
             : 0;
}

uintptr_t LuaPrototype::NameOfConstant(uint32_t index) const {
  const uintptr_t value = ItemAt(layout_->constants, layout_->constant_count,
                                 layout_->value_size, index);
  return value != 0 && (reader_.Read<uint8_t>(value + layout_->value_type) &
                        kBasicType) == layout_->string_type
             ? reader_.Read(value)
             : 0;
}

// Locals are listed in the order of their starts. Those that are in scope have
// the registers in that order.
uintptr_t LuaPrototype::NameOfLocal(uint32_t number,
                                    uint32_t instruction) const {
  constexpr uint32_t kMaxLocals = 1000;
  const uint32_t count = std::min(
      reader_.Read<uint32_t>(address_ + layout_->local_count), kMaxLocals);
  uintptr_t local = reader_.Read(address_ + layout_->locals);
  for (uint32_t i = 0;
       i < count &&
       reader_.Read<uint32_t>(local + layout_->local_start) <= instruction;
       ++i, local += layout_->local_size) {
    if (instruction < reader_.Read<uint32_t>(local + layout_->local_end) &&
        number-- == 0)
      return reader_.Read(local);
  }
  return 0;
}

// The function's register is set before the arguments, which use only higher
// ones.
std::optional<uint32_t> LuaPrototype::FindSetter(uint32_t target) const {
  constexpr uint32_t kReach = 64;
  constexpr uint32_t kLongestChoice = 6;
  const LuaLayout& layout = *layout_;
  const uint32_t call = next_ - 1;
  // In 5.1 a closure is followed by an instruction for each upvalue, which is
  // not run.
  const auto describes_upvalue = [&](uint32_t index) {
    while (index > 0 && call - index < kReach &&
           OperationOf(InstructionAt(index)) == layout.op_get_upvalue)
      --index;
    return layout.version == 501 && target == 0 &&
           OperationOf(InstructionAt(index)) == layout.op_closure;
  };
  std::optional<uint32_t> setter;
  for (uint32_t index = call;
       index-- > 0 &&
       (setter ? *setter - index <= kLongestChoice : call - index < kReach);) {
    const uint32_t instruction = InstructionAt(index);
    const uint32_t operation = OperationOf(instruction);
    if (operation == layout.op_jump) {
      // As in `(f or g)()`, another instruction may have set it.
      const uint32_t landing =
          index + 1 + (instruction >> layout.jump_offset) - layout.jump_bias;
      if (setter && landing > *setter && landing <= call) return std::nullopt;
    } else if (!setter && OperandAt(instruction, layout.operand_a) == target &&
               operation != layout.op_extra_argument &&
               (operation < layout.op_equal ||
                operation > layout.op_less_or_equal) &&
               (operation != layout.op_get_upvalue ||
                !describes_upvalue(index))) {
      setter = index;
    }
  }
  return setter;
}

uintptr_t LuaPrototype::FindCalleesName() const noexcept {
  const LuaLayout& layout = *layout_;
  const std::optional<uint32_t> setter =
      IsAtCall()
          ? FindSetter(OperandAt(InstructionAt(next_ - 1), layout.operand_a))
          : std::nullopt;
  if (!setter) return 0;
  const uint32_t instruction = InstructionAt(*setter);
  const uint32_t operation = OperationOf(instruction);
  const uint32_t from = OperandAt(instruction, layout.operand_b);
  if (operation == layout.op_move) return NameOfLocal(from, *setter);
  if (operation == layout.op_get_upvalue)
    return reader_.Read(ItemAt(layout.upvalues, layout.upvalue_count,
                               layout.upvalue_size, from));
  if (operation == layout.op_get_global)
    return NameOfConstant(instruction >> layout.operand_bx);
  const bool is_field = operation == layout.op_get_from_upvalue ||
                        operation == layout.op_get_field;
  const bool has_constant_key = (instruction & layout.constant_flag) != 0 ||
                                (is_field && layout.version >= 504);
  return (is_field || operation == layout.op_get_method) && has_constant_key
             ? NameOfConstant(OperandAt(instruction, layout.operand_c))
             : 0;
}

}  // namespace tickwalk::internal
