#include "arch/x64/pdata.h"

#include "arch/x86/decoder.h"
#include "arch/x86/instructions.h"
#include "base/byte_cursor.h"

namespace tickwalk::internal::x64 {
namespace {

// UWOP_*
enum Operation : uint8_t {
  kPushRegister,
  kAllocateLarge,
  kAllocateSmall,
  kSetFramePointer,
  kSaveRegister,
  kSaveRegisterFar,
  kEpilogue,
  kSaveVector = 8,
  kSaveVectorFar,
};

Reg Tracked(unsigned number) {
  return number == x86::kBp ? Reg::kFp : Reg::kOther;
}

// Undoes the prologue's operations that end at or before `progress` bytes into
// the function. Returns the function that it is chained to, if any, in
// `function`.
bool UndoPrologue(const OwnTable& table, uintptr_t progress,
                  std::optional<RuntimeFunction>& function,
                  FrameTracker& frame) {
  ByteCursor info(table.data,
                  {table.base + function->unwind_info, table.data.range().end});
  const uint8_t flags = info.Read<uint8_t>() >> 3;
  info.Skip(1);
  const auto slots = info.Read<uint8_t>();
  const auto frame_field = info.Read<uint8_t>();
  ByteCursor codes(table.data, info.Skip(2U * slots));
  while (!codes.AtEnd()) {
    const bool is_done = codes.Read<uint8_t>() <= progress;
    const auto code = codes.Read<uint8_t>();
    const unsigned operand = code >> 4;
    int64_t size = 0;
    switch (code & 0xf) {
      case kPushRegister:
        if (is_done) frame.Load(Tracked(operand), Reg::kSp, 0);
        size = 8;
        break;
      case kAllocateLarge:
        size = operand == 0 ? 8 * int64_t{codes.Read<uint16_t>()}
                            : codes.Read<uint32_t>();
        break;
      case kAllocateSmall:
        size = 8 + 8 * int64_t{operand};
        break;
      case kSetFramePointer:
        if (is_done)
          frame.Add(Reg::kSp, Tracked(frame_field & 0xfU),
                    -16 * int64_t{frame_field >> 4});
        break;
      case kSaveRegister:
      case kSaveRegisterFar: {
        const int64_t offset = (code & 0xf) == kSaveRegister
                                   ? 8 * int64_t{codes.Read<uint16_t>()}
                                   : codes.Read<uint32_t>();
        if (is_done) frame.Load(Tracked(operand), Reg::kSp, offset);
        break;
      }
      case kEpilogue:
        break;
      case kSaveVector:
        codes.Skip(2);
        break;
      case kSaveVectorFar:
        codes.Skip(4);
        break;
      default:
        return false;  // The frame of an interrupt.
    }
    if (is_done) frame.Add(Reg::kSp, Reg::kSp, size);
  }
  function.reset();
  if ((flags & kChained) != 0) {
    info.Skip(slots % 2 * 2U);
    function = RuntimeFunction{info.Read<uint32_t>(), info.Read<uint32_t>(),
                               info.Read<uint32_t>()};
  }
  return info.ok() && codes.ok();
}

// The rule at the tracker's start, given that it has reached `address`.
std::optional<UnwindRule> FinishByTable(const OwnTable& table,
                                        uintptr_t address, uintptr_t lookup,
                                        FrameTracker frame) {
  constexpr int kMaxChain = 32;
  std::optional<RuntimeFunction> function =
      FindRuntimeFunction(table.data, table.index, lookup - table.base);
  if (!function) return std::nullopt;
  uintptr_t progress = address - table.base - function->begin;
  for (int i = 0; function; ++i, progress = UINTPTR_MAX) {
    if (i == kMaxChain || !UndoPrologue(table, progress, function, frame))
      return std::nullopt;
  }
  frame.Load(Reg::kLink, Reg::kSp, 0);
  frame.Add(Reg::kSp, Reg::kSp, 8);
  return frame.RuleAtReturn(true);
}

// The table does not describe epilogues. One is a short straight run that ends
// in a return, or in a jump out of the function.
std::optional<UnwindRule> FollowEpilogue(const OwnTable& table,
                                         const RuntimeFunction& function,
                                         uintptr_t pc) {
  constexpr int kMaxLength = 12;
  FrameTracker frame;
  for (int i = 0; i < kMaxLength; ++i) {
    const Flow flow = x86::Step(table.code, pc, frame, true);
    // A tail call through a register carries REX.W, which a switch does not.
    const bool is_tail_call =
        flow.kind == Flow::Kind::kIndirectJump &&
        (table.code.Read<uint8_t>(pc).value_or(0) & 0xf8) == 0x48;
    if (flow.kind == Flow::Kind::kReturn || is_tail_call)
      return frame.RuleAtReturn(true);
    if (flow.kind == Flow::Kind::kJump) {
      if (AddressRange{function.begin + 1, function.end}.Contains(flow.target -
                                                                  table.base))
        break;
      if (FindRuntimeFunction(table.data, table.index,
                              flow.target - table.base)) {
        return FinishByTable(table, flow.target, flow.target, frame)
            .value_or(UnwindRule());
      }
      // Without an entry the target is a leaf, or an import's thunk.
      frame.Load(Reg::kLink, Reg::kSp, 0);
      frame.Add(Reg::kSp, Reg::kSp, 8);
      return frame.RuleAtReturn(true);
    }
    if (flow.kind != Flow::Kind::kNext) break;
    pc = flow.next;
  }
  return std::nullopt;
}

}  // namespace

std::optional<UnwindRule> ReadPdata(const OwnTable& table, uintptr_t pc,
                                    bool interrupted) noexcept {
  const uintptr_t lookup = pc - (interrupted ? 0 : 1);
  const std::optional<RuntimeFunction> function =
      FindRuntimeFunction(table.data, table.index, lookup - table.base);
  if (!function) return std::nullopt;
  std::optional<UnwindRule> rule =
      interrupted ? FollowEpilogue(table, *function, pc) : std::nullopt;
  if (!rule) rule = FinishByTable(table, pc, lookup, {});
  if (rule) rule->trust = UnwindRule::Trust::kExact;
  return rule;
}

}  // namespace tickwalk::internal::x64
