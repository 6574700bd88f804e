#include "unwind/register_tracker.h"

#include "platform/context.h"
#include "unwind/dwarf_expression.h"

namespace tickwalk::internal {
namespace {

using Kind = UnwindRow::Recipe::Kind;
using Step = RegisterTracker::Step;

void LoadRegisters(const Frame& frame, RegisterFile* registers) {
  registers->pc = frame.pc;
  const auto set = [registers](unsigned number, uintptr_t value) {
    if (value != Frame::kUnknown) registers->Set(number, value);
  };
  set(Cpu::kSp, frame.sp);
  set(Cpu::kFp, frame.fp);
  set(Cpu::kAltFp, frame.alt_fp);
  if (frame.interrupted) set(Cpu::kLink, frame.lr);
}

class RowEvaluator {
 public:
  RowEvaluator(const UnwindRow& row, MemoryView& table, const Frame& frame,
               const RegisterFile& registers, StackReader& stack)
      : row_(row),
        table_(table),
        frame_(frame),
        registers_(registers),
        stack_(stack) {}

  bool Apply(RegisterFile* caller) {
    const std::optional<uintptr_t> cfa = Cfa();
    if (!cfa) return false;
    for (unsigned number = 0; number < Cpu::kRegisterCount; ++number)
      caller->Set(number, Recover(number, *cfa));
    if (row_.registers[Cpu::kSp].kind == Kind::kSame)
      caller->Set(Cpu::kSp, cfa);

    const bool is_in_link =
        frame_.interrupted && row_.return_register == Cpu::kLink;
    const std::optional<uintptr_t> pc = caller->Get(row_.return_register);
    if (!pc || (row_.registers[row_.return_register].kind == Kind::kSame &&
                !is_in_link))
      return false;
    caller->pc = Cpu::StripReturnAddress(*pc);
    // A frame pointer kept in another register is needed further out.
    const bool lost_fp = row_.registers[Cpu::kFp].kind == Kind::kInRegister &&
                         !caller->Get(Cpu::kFp);
    return caller->Get(Cpu::kSp) && !lost_fp;
  }

 private:
  std::optional<uintptr_t> Evaluate(int32_t offset,
                                    std::optional<uintptr_t> initial) {
    return EvaluateExpression(table_, Displace(row_.origin, offset), initial,
                              registers_, stack_);
  }

  std::optional<uintptr_t> Cfa() {
    if (row_.cfa_register == UnwindRow::kCfaExpression)
      return Evaluate(row_.cfa_offset, std::nullopt);
    const std::optional<uintptr_t> base = registers_.Get(row_.cfa_register);
    return base ? std::optional(Displace(*base, row_.cfa_offset))
                : std::nullopt;
  }

  std::optional<uintptr_t> ReadSlot(unsigned number,
                                    std::optional<uintptr_t> slot) {
    if (!slot) return std::nullopt;
    // An epilogue has restored the register already. Not every table says so.
    if ((frame_.IsDead(*slot) || stack_.IsBelowCopy(*slot)) &&
        number != row_.return_register)
      return registers_.Get(number);
    if (number != row_.return_register || row_.is_signal_frame)
      return stack_.Read(*slot);
    uintptr_t pc = 0;
    return stack_.ReadReturnAddress(*slot, &pc) ? std::optional(pc)
                                                : std::nullopt;
  }

  // In a realigned frame GCC says "fp is saved at [fp]", and goes on saying it
  // after the epilogue has restored fp. The slot is then outside the frame.
  std::optional<uintptr_t> ReadComputedSlot(unsigned number,
                                            std::optional<uintptr_t> slot,
                                            uintptr_t cfa) {
    const bool is_stale =
        frame_.interrupted && !row_.is_signal_frame && slot >= cfa;
    return is_stale ? registers_.Get(number) : ReadSlot(number, slot);
  }

  std::optional<uintptr_t> Recover(unsigned number, uintptr_t cfa) {
    const int32_t value = row_.registers[number].value;
    switch (row_.registers[number].kind) {
      case Kind::kSame:
        return registers_.Get(number);
      case Kind::kAtOffset:
        return ReadSlot(number, Displace(cfa, value));
      case Kind::kIsOffset:
        return Displace(cfa, value);
      case Kind::kInRegister:
        return registers_.Get(static_cast<uint32_t>(value));
      case Kind::kAtExpression:
        return ReadComputedSlot(number, Evaluate(value, cfa), cfa);
      case Kind::kIsExpression:
        return Evaluate(value, cfa);
      case Kind::kUndefined:
        break;
    }
    return std::nullopt;
  }

  const UnwindRow& row_;
  MemoryView& table_;
  const Frame& frame_;
  const RegisterFile& registers_;
  StackReader& stack_;
};

TICKWALK_NOINLINE bool ApplyRow(const IndexedModule& module,
                                const UnwindRow& row, const Frame& frame,
                                RegisterFile* registers, StackReader& stack) {
  MemoryView table = module.View(row.origin);
  // The PLT's expression reads the pc as a register.
  if (!kHasLinkRegister) registers->Set(Cpu::kRegisterCount - 1, frame.pc);
  RegisterFile caller;
  if (!RowEvaluator(row, table, frame, *registers, stack).Apply(&caller))
    return false;
  *registers = caller;
  return true;
}

// Replaces the frame's `registers` with its caller's.
TICKWALK_NOINLINE std::optional<Step> Advance(const Frame& frame,
                                              RegisterFile* registers,
                                              RuleFinder& rules,
                                              StackReader& stack) {
  UnwindRow row;
  const IndexedModule* module = rules.FindRow(frame, &row);
  if (module == nullptr || !ApplyRow(*module, row, frame, registers, stack))
    return std::nullopt;
  return Step{Frame::From(*registers, row.is_signal_frame),
              !row.is_signal_frame &&
                  row.registers[Cpu::kSp].kind == Kind::kInRegister};
}

}  // namespace

bool RegisterTracker::CatchUp(const Frame& frame, RuleFinder& rules,
                              StackReader& stack) {
  if (!is_loaded_) {
    registers_ = {};
    if (context_ != nullptr) ReadContext(context_, &registers_);
    if (registers_.pc != anchor_.pc || registers_.Get(Cpu::kSp) != anchor_.sp)
      registers_ = {};
    LoadRegisters(anchor_, &registers_);
    is_loaded_ = true;
  }
  while (anchor_.sp != frame.sp || anchor_.pc != frame.pc ||
         anchor_.interrupted != frame.interrupted) {
    const std::optional<Step> step =
        Advance(anchor_, &registers_, rules, stack);
    if (!step || step->caller.interrupted || step->caller.sp > frame.sp ||
        !anchor_.MayHaveCallerAt(step->caller.sp)) {
      Anchor(frame, nullptr);
      return false;
    }
    anchor_ = step->caller;
  }
  return true;
}

std::optional<Step> RegisterTracker::StepByRow(const Frame& frame,
                                               RuleFinder& rules,
                                               StackReader& stack) noexcept {
  RegisterFile registers;
  LoadRegisters(frame, &registers);
  std::optional<Step> step = Advance(frame, &registers, rules, stack);
  if (!step && CatchUp(frame, rules, stack)) {
    registers = registers_;
    step = Advance(frame, &registers, rules, stack);
  }
  if (step && step->caller.interrupted) Anchor(step->caller, registers);
  return step;
}

}  // namespace tickwalk::internal
