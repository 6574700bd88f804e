#include "arch/x64/saved_sp.h"

#include <atomic>
#include <iterator>

#include "arch/x86/decoder.h"
#include "arch/x86/instructions.h"

namespace tickwalk::internal::x64 {
namespace {

using x86::Instruction;

constexpr uint8_t kDwarfSp = 7;
constexpr uintptr_t kMaxFunctionSize = 128 << 10;
constexpr int kMaxPrologueLength = 64;  // In instructions, as is the next.
constexpr int kMaxEpilogueLength = 64;

// Finding the epilogue takes a sweep over thousands of instructions, so the
// result is kept for each block of code. A hint is the epilogue's address,
// above the offset in the block from which it holds. The blocks that share a
// slot are too far apart to pass for each other. Each use checks the epilogue
// again, since the library may have been replaced.
constexpr uintptr_t kBlockSize = 256;
constinit std::atomic<uintptr_t> hints[4 * kMaxFunctionSize / kBlockSize] = {};

// rbx and r12 to r15 survive calls. DWARF numbers them as instructions do, and
// compilers' own use of rbp is handled elsewhere.
bool CanKeepSp(uint8_t number) {
  return number == 3 || (number >= 12 && number <= 15);
}

// The other register, if this copies sp to it or, with `is_restore`, from it.
std::optional<uint8_t> SpCopyIn(const Instruction& in, bool is_restore) {
  if ((in.opcode != 0x89 && in.opcode != 0x8b) || in.is_memory ||
      !in.full_width)
    return std::nullopt;
  const bool has_sp_in_rm = (in.opcode == 0x89) == is_restore;
  const uint8_t other = has_sp_in_rm ? in.reg : in.rm;
  return (has_sp_in_rm ? in.rm : in.reg) == x86::kSp && CanKeepSp(other)
             ? std::optional(other)
             : std::nullopt;
}

// The address of the copy that restores sp, or 0 if the function ends, or
// another begins, first.
uintptr_t SweepToRestore(MemoryView& code, uintptr_t pc) {
  for (const uintptr_t start = pc; pc - start < kMaxFunctionSize;) {
    const std::optional<Instruction> in = x86::Decode(code, pc, true);
    if (!in || in->opcode == 0xc2 || in->opcode == 0xc3 || SpCopyIn(*in, false))
      return 0;
    if (SpCopyIn(*in, true)) return pc;
    pc = in->next;
  }
  return 0;
}

// Runs on from the copy at `restore`, with `frame` as it is just after that.
std::optional<SavedSpRule> ReadEpilogue(MemoryView& code, uintptr_t restore,
                                        FrameTracker frame) {
  const std::optional<Instruction> copy = x86::Decode(code, restore, true);
  const std::optional<uint8_t> keeper =
      copy ? SpCopyIn(*copy, true) : std::nullopt;
  if (!keeper) return std::nullopt;
  Flow flow = {Flow::Kind::kNext, copy->next};
  for (int i = 0; i < kMaxEpilogueLength && flow.kind <= Flow::Kind::kPadding;
       ++i)
    flow = x86::Step(code, flow.next, frame, true);
  const std::optional<UnwindRule> rule = frame.RuleAtReturn();
  if (flow.kind != Flow::Kind::kReturn || !rule ||
      rule->kind != UnwindRule::Kind::kFromSp)
    return std::nullopt;
  return SavedSpRule{*keeper, rule->cfa_offset, rule->fp_slot};
}

// Before the copy is made, sp itself still leads to the caller.
std::optional<SavedSpRule> ReadFromPrologue(MemoryView& code, uintptr_t pc) {
  FrameTracker frame;
  for (int i = 0; i < kMaxPrologueLength; ++i) {
    const std::optional<Instruction> in = x86::Decode(code, pc, true);
    if (in && SpCopyIn(*in, false)) {
      std::optional<SavedSpRule> rule =
          ReadEpilogue(code, SweepToRestore(code, in->next), frame);
      if (rule) rule->keeper = kDwarfSp;
      return rule;
    }
    const Flow flow = x86::Step(code, pc, frame, true);
    if (flow.kind > Flow::Kind::kPadding && flow.kind != Flow::Kind::kBranch)
      break;
    pc = flow.next;
  }
  return std::nullopt;
}

}  // namespace

std::optional<SavedSpRule> FindSavedSp(MemoryView& code,
                                       uintptr_t pc) noexcept {
  std::atomic<uintptr_t>& hint = hints[pc / kBlockSize % std::size(hints)];
  const uintptr_t known = hint.load(std::memory_order_relaxed);
  if (known / kBlockSize - pc < kMaxFunctionSize &&
      pc % kBlockSize >= known % kBlockSize) {
    if (const auto rule = ReadEpilogue(code, known / kBlockSize, {}))
      return rule;
  }
  const uintptr_t restore = SweepToRestore(code, pc);
  if (restore == 0) return ReadFromPrologue(code, pc);
  hint.store(restore * kBlockSize + pc % kBlockSize, std::memory_order_relaxed);
  return ReadEpilogue(code, restore, {});
}

}  // namespace tickwalk::internal::x64
