#include "dwarf/cfi_program.h"

#include <algorithm>

#include "dwarf/cfi_opcodes.h"

namespace tickwalk::internal {
namespace {

using namespace cfi;
using Recipe = UnwindRow::Recipe;
using Kind = Recipe::Kind;

// No stack of remembered rows is kept, since it would not fit the handler's own
// stack. A remembered state that is restored before `pc` makes all between a
// no-op, and one that is not can be ignored. So at each, the interpreter runs
// on with changes off, and goes back only if it reaches `pc` first.
class Interpreter {
 public:
  Interpreter(MemoryView& frames, const Fde& fde, uintptr_t pc, UnwindRow& row)
      : frames_(frames), fde_(fde), pc_(pc), row_(row), cursor_(frames, {}) {}

  bool Run() {
    if (!Execute(fde_.initial_instructions)) return false;
    for (unsigned i = 0; i < Cpu::kRegisterCount; ++i)
      initial_[i] = row_.registers[i];
    const bool is_valid = Execute(fde_.instructions);
    row_.code.end =
        location_ > pc_ ? std::min(location_, fde_.code.end) : fde_.code.end;
    return is_valid && row_.cfa_register != kNoDwarfRegister;
  }

 private:
  // Bounds the rereading that nested remembered states cause.
  static constexpr int kMaxRewinds = 32;

  bool Execute(AddressRange instructions) {
    cursor_ = ByteCursor(frames_, instructions);
    location_ = fde_.code.begin;
    for (int rewinds = 0; rewinds < kMaxRewinds; ++rewinds) {
      while (location_ <= pc_) {
        row_.code.begin = location_;
        if (cursor_.AtEnd()) break;
        ExecuteOne();
      }
      if (skip_depth_ == 0 || !cursor_.ok()) return cursor_.ok();
      cursor_ = ByteCursor(frames_, {skipped_from_, instructions.end});
      location_ = skipped_location_;
      skip_depth_ = 0;
    }
    return false;
  }

  void ExecuteOne() {
    const auto opcode = cursor_.Read<uint8_t>();
    const uint8_t low = opcode & 0x3f;
    switch (opcode & 0xc0) {
      case kAdvance:
        return Advance(low);
      case kOffset:
        return Set(low, Kind::kAtOffset, Scaled(Unsigned()));
      case kRestore:
        return Restore(low);
      default:
        break;
    }
    switch (opcode) {
      case kDefCfaOffset:
        return SetCfa(row_.cfa_register, Unsigned());
      case kNop:
      case kToggleReturnSigning:
        return;
      case kSetLocation:
        location_ = ReadEncodedPointer(cursor_, fde_.pointer_encoding);
        return;
      case kAdvance1:
        return Advance(cursor_.Read<uint8_t>());
      case kAdvance2:
        return Advance(cursor_.Read<uint16_t>());
      case kAdvance4:
        return Advance(cursor_.Read<uint32_t>());
      case kRememberState:
        return Remember();
      case kRestoreState:
        skip_depth_ > 0 ? static_cast<void>(--skip_depth_) : cursor_.Fail();
        return;
      case kDefCfaExpression:
        return SetCfa(UnwindRow::kCfaExpression, Expression());
      case kDefCfaOffsetSigned:
        return SetCfa(row_.cfa_register, Scaled(cursor_.ReadSleb128()));
      case kArgumentsSize:
        cursor_.ReadUleb128();
        return;
      default:
        return ExecuteOnRegister(opcode, cursor_.ReadUleb128());
    }
  }

  void ExecuteOnRegister(uint8_t opcode, uint64_t number) {
    switch (opcode) {
      case kDefCfa:
        return SetCfaRegister(number, Unsigned());
      case kDefCfaRegister:
        return SetCfaRegister(number, register_offset_);
      case kDefCfaSigned:
        return SetCfaRegister(number, Scaled(cursor_.ReadSleb128()));
      case kOffsetExtended:
        return Set(number, Kind::kAtOffset, Scaled(Unsigned()));
      case kOffsetExtendedSigned:
        return Set(number, Kind::kAtOffset, Scaled(cursor_.ReadSleb128()));
      case kNegativeOffsetExtended:
        return Set(number, Kind::kAtOffset, Scaled(-Unsigned()));
      case kValueOffset:
        return Set(number, Kind::kIsOffset, Scaled(Unsigned()));
      case kValueOffsetSigned:
        return Set(number, Kind::kIsOffset, Scaled(cursor_.ReadSleb128()));
      case kRestoreExtended:
        return Restore(number);
      case kUndefined:
        return Set(number, Kind::kUndefined, 0);
      case kSameValue:
        return Set(number, Kind::kSame, 0);
      case kRegister:
        return Set(number, Kind::kInRegister, Unsigned());
      case kExpression:
        return Set(number, Kind::kAtExpression, Expression());
      case kValueExpression:
        return Set(number, Kind::kIsExpression, Expression());
      default:
        return cursor_.Fail();
    }
  }

  int32_t Narrow(int64_t value) {
    if (value != static_cast<int32_t>(value)) cursor_.Fail();
    return static_cast<int32_t>(value);
  }
  int64_t Unsigned() {
    return Narrow(static_cast<int64_t>(cursor_.ReadUleb128()));
  }
  int64_t Scaled(int64_t value) {
    return int64_t{Narrow(value)} * Narrow(fde_.data_alignment);
  }

  // Passes over an expression, and returns where its length stands.
  int64_t Expression() {
    const auto offset = static_cast<intptr_t>(cursor_.position() - row_.origin);
    cursor_.Skip(cursor_.ReadUleb128());
    return offset;
  }

  void Advance(uint64_t delta) {
    location_ += static_cast<uintptr_t>(delta * fde_.code_alignment);
  }

  void Remember() {
    if (skip_depth_++ > 0) return;
    skipped_from_ = cursor_.position();
    skipped_location_ = location_;
  }

  void Set(uint64_t number, Kind kind, int64_t value) {
    if (skip_depth_ == 0 && number < Cpu::kRegisterCount)
      row_.registers[number] = {kind, Narrow(value)};
  }

  void Restore(uint64_t number) {
    if (number < Cpu::kRegisterCount)
      Set(number, initial_[number].kind, initial_[number].value);
  }

  void SetCfaRegister(uint64_t number, int64_t offset) {
    if (number >= Cpu::kRegisterCount) cursor_.Fail();
    SetCfa(static_cast<uint16_t>(number), offset);
  }

  void SetCfa(uint16_t number, int64_t offset) {
    if (skip_depth_ > 0) return;
    row_.cfa_register = number;
    row_.cfa_offset = Narrow(offset);
    if (number != UnwindRow::kCfaExpression) register_offset_ = row_.cfa_offset;
  }

  MemoryView& frames_;
  const Fde& fde_;
  uintptr_t pc_;
  UnwindRow& row_;
  ByteCursor cursor_;
  uintptr_t location_ = 0;
  // Hand-written tables go back to a register after an expression, and expect
  // the offset from before it.
  int32_t register_offset_ = 0;
  unsigned skip_depth_ = 0;
  uintptr_t skipped_from_ = 0;
  uintptr_t skipped_location_ = 0;
  Recipe initial_[Cpu::kRegisterCount];
};

}  // namespace

bool RunCfiProgram(MemoryView& frames, const Fde& fde, uintptr_t pc,
                   UnwindRow* row) noexcept {
  if (fde.return_register >= Cpu::kRegisterCount) return false;
  *row = {};
  row->return_register = static_cast<uint16_t>(fde.return_register);
  row->is_signal_frame = fde.is_signal_frame;
  row->origin = fde.instructions.begin;
  return Interpreter(frames, fde, pc, *row).Run();
}

}  // namespace tickwalk::internal
