#include "unwind/walker.h"

#include "platform/context.h"
#include "platform/thread.h"
#include "unwind/cached_steps.h"

namespace tickwalk::internal {
namespace {

using Kind = UnwindRule::Kind;
using Trust = UnwindRule::Trust;

Frame FirstFrame(const RegisterState& state) {
  Frame frame = {ToAddress(state.pc), ToAddress(state.sp), ToAddress(state.fp),
                 ToAddress(state.fp), ToAddress(state.lr), true};
  // A RegisterState has no room for a second frame pointer or a mode.
  if (kHasAltFp && state.context != nullptr) {
    RegisterFile registers;
    ReadContext(state.context, &registers);
    const Frame native = Frame::From(registers, true);
    if (native.address() == frame.pc && native.sp == frame.sp) return native;
  }
  return frame;
}

// Its own function, so that the registers leave the handler's stack before the
// next rule is looked for.
TICKWALK_NOINLINE Frame AnchorAtContext(const void* context,
                                        RegisterTracker& tracker) {
  RegisterFile registers;
  ReadContext(context, &registers);
  const Frame interrupted = Frame::From(registers, true);
  tracker.Anchor(interrupted, registers);
  return interrupted;
}

}  // namespace

bool Walker::Start(const RegisterState& registers) noexcept {
  const Frame first = FirstFrame(registers);
  stack_.Enter(first.sp);
  tracker_.Anchor(first, registers.context);
  return MoveTo(first);
}

bool Walker::Start(const RegisterFile& registers) noexcept {
  const Frame first = Frame::From(registers, true);
  stack_.Enter(first.sp);
  tracker_.Anchor(first, registers);
  return MoveTo(first);
}

bool Walker::Start(const Frame& frame) noexcept {
  stack_.Enter(frame.sp);
  tracker_.Anchor(frame, nullptr);
  return MoveTo(frame);
}

bool Walker::ResumeAt(uintptr_t return_slot, uintptr_t sp,
                      uintptr_t fp) noexcept {
  stack_.Enter(return_slot);
  uintptr_t pc = 0;
  if (!stack_.ReadReturnAddress(return_slot, &pc)) return false;
  pc = Cpu::StripReturnAddress(pc);
  if (frame_.pc == pc && frame_.sp == sp && !frame_.interrupted) {
    frame_.fp = fp;
    return true;
  }
  guessed_ = true;  // The frames up to the exit are missing, or wrong.
  const Frame guest = {pc, sp, fp, fp, 0, false};
  tracker_.Anchor(guest, nullptr);
  return MoveTo(guest);
}

bool Walker::Step() noexcept {
  if (rule_.kind == Kind::kOutermost || rule_.kind == Kind::kFiberStart) {
    return Fail(guessed_ || rule_.trust != Trust::kExact ? WalkEnd::kGuessed
                                                         : WalkEnd::kComplete);
  }
  if (frame_.sp % kWordSize != 0) return Fail(WalkEnd::kBadStack);
  if (rule_.kind == Kind::kByRuntime) return StepByRuntime();
  return StepBy(rule_) || StepByGuess();
}

bool Walker::StepBy(const UnwindRule& rule) {
  if (rule.has_base()) return StepByOffsets(rule);
  if (rule.kind == Kind::kNeedsRow) return StepByRow();
  if (rule.kind == Kind::kSignalFrame)
    return StepBySignalFrame(rule.cfa_offset);
  return Fail(WalkEnd::kNoRule);
}

TICKWALK_NOINLINE bool Walker::StepByRuntime() {
  const std::optional<RuntimeStep> step = rules_.runtime_code()->StepOut(
      frame_, arrival_ == Arrival::kByRule, stack_);
  if (!step) return Fail(WalkEnd::kNoRule);
  const Frame& caller = step->caller;
  if (caller.sp <= frame_.sp || !stack_.MayStep(frame_.sp, caller.sp))
    return Fail(WalkEnd::kBadStack);
  guessed_ |= step->is_guess;
  // A runtime's frames say nothing of the other registers.
  tracker_.Anchor(caller, nullptr);
  if (!step->is_runtimes) return MoveTo(caller);
  rules_.ForgetLastRule();
  frame_ = caller;
  arrival_ = step->is_guess ? Arrival::kByRuntimesGuess : Arrival::kByRuntime;
  return true;
}

// The frame's rule has failed: a hand-written table can be wrong, and so can a
// guess. This tries the other ways. If the rule came from a table, the function
// may have no frame pointer, and following that register could skip a caller.
TICKWALK_NOINLINE bool Walker::StepByGuess() {
  const WalkEnd first_failure = end_;
  const auto is_over = [this] { return end_ <= WalkEnd::kGuessed; };
  if (is_over() || rule_.kind == Kind::kSignalFrame) return false;
  const auto works = [&](const std::optional<UnwindRule>& rule) {
    return !is_over() && rule && rule->has_base() && rule != rule_ &&
           StepBy(*rule);
  };
  const bool is_from_table =
      rule_.trust == Trust::kExact && rule_.kind != Kind::kNone;
  const bool is_scanned =
      !is_from_table && rule_ != Cpu::FrameRecordRule(frame_.pc);
  if ((!is_scanned && works(rules_.Scan(frame_))) ||
      (!is_from_table && (works(rules_.ScanPrologue(frame_)) ||
                          works(Cpu::FrameRecordRule(frame_.pc)) ||
                          works(Cpu::OtherFrameRecordRule(frame_.pc))))) {
    return true;
  }
  return Fail(is_over() ? end_ : first_failure);
}

bool Walker::StepByOffsets(const UnwindRule& rule) {
  const uintptr_t base = rule.kind == Kind::kFromSp   ? frame_.sp
                         : rule.kind == Kind::kFromFp ? frame_.fp
                                                      : frame_.alt_fp;
  // A chain of frame pointers ends in zero.
  if (base == 0 && !frame_.interrupted && rule == LinkedFrameRule(kWordSize))
    return Fail(WalkEnd::kGuessed);
  const uintptr_t cfa = base + rule.cfa_offset;
  // A runtime that C calls may switch stacks, and leave its frame pointer on
  // the old one.
  const auto crosses_back = [&] {
    return rule.trust == Trust::kGuessed && rule.kind == Kind::kFromFp &&
           stack_.ReturnToOwnStack(cfa);
  };
  if (!frame_.MayHaveCallerAt(cfa) ||
      !(stack_.MayStep(frame_.sp, cfa) || crosses_back()) ||
      (rule.trust == Trust::kDoubtful && cfa % Cpu::kCallAlignment != 0)) {
    return Fail(WalkEnd::kBadStack);
  }
  // A slot below sp has been popped, so the register has its value back. Not
  // every table says so.
  const auto is_saved = [&](uint32_t slot) {
    return slot != 0 && !frame_.IsDead(cfa - slot) &&
           !stack_.IsBelowCopy(cfa - slot);
  };
  const auto restore = [&](uint32_t slot, uintptr_t* value) {
    return is_saved(slot) ? stack_.Read(cfa - slot, value)
                          : slot == 0 || frame_.interrupted;
  };
  uintptr_t pc = frame_.lr;
  uintptr_t fp = frame_.fp;
  uintptr_t alt_fp = frame_.alt_fp;
  const bool has_pc =
      is_saved(rule.return_slot)
          ? stack_.ReadReturnAddress(cfa - rule.return_slot, &pc)
          : kHasLinkRegister && frame_.interrupted;
  const bool has_fp = rule.fp_is_above
                          ? stack_.Read(cfa + rule.fp_slot - 8, &fp)
                          : restore(rule.fp_slot, &fp);
  if (!has_pc || !has_fp || !restore(rule.alt_fp_slot, &alt_fp))
    return Fail(WalkEnd::kBadStack);

  const bool is_guess = rule.trust != Trust::kExact;  // MoveTo replaces `rule`.

  // Many libraries start a coroutine with a null return address, on a stack
  // that nobody has registered.
  const bool may_be_coroutine = !is_guess && !stack_.has_known_bounds();
  if (pc == 0 && rule.return_slot != 0 && !frame_.interrupted &&
      (may_be_coroutine || stack_.IsNearEnd(cfa))) {
    return Fail(guessed_ || is_guess || may_be_coroutine || !ThreadsEndInNull()
                    ? WalkEnd::kGuessed
                    : WalkEnd::kComplete);
  }
  if (!MoveTo({Cpu::StripReturnAddress(pc), cfa, fp, alt_fp, 0, false}))
    return false;
  guessed_ |= is_guess;
  return true;
}

TICKWALK_NOINLINE bool Walker::StepByRow() {
  const std::optional<RegisterTracker::Step> step =
      tracker_.StepByRow(frame_, rules_, stack_);
  if (!step) return Fail(WalkEnd::kNoRule);
  if (step->caller.interrupted) return MoveAcrossSignal(step->caller);
  if (!frame_.MayHaveCallerAt(step->caller.sp) ||
      !stack_.MayStep(frame_.sp, step->caller.sp)) {
    return Fail(WalkEnd::kBadStack);
  }
  guessed_ |= step->switches_context || rule_.trust != Trust::kExact;
  return MoveTo(step->caller);
}

TICKWALK_NOINLINE bool Walker::StepBySignalFrame(uint32_t context_offset) {
  // A context is smaller than a page, so its two ends prove all of it.
  const uintptr_t context = frame_.sp + context_offset;
  if (!stack_.Read(context) ||
      !stack_.Read(AlignDown(context + ContextSize() - 1, kWordSize))) {
    return Fail(WalkEnd::kBadStack);
  }
  return MoveAcrossSignal(AnchorAtContext(stack_.BytesAt(context), tracker_));
}

// This is the only step that may move inward or to another stack. Limiting its
// count therefore keeps every walk from looping.
bool Walker::MoveAcrossSignal(const Frame& interrupted) {
  if (++signal_frames_ > kMaxSignalFrames) return Fail(WalkEnd::kBadStack);
  if (!MoveTo(interrupted)) return false;
  stack_.Enter(interrupted.sp);
  return true;
}

bool Walker::MoveTo(const Frame& caller) {
  if (rules_.FindInCache(caller)) [[likely]] {
    Settle(caller, rules_.last_cached().Unpack(), FrameKind::kNative);
    return true;
  }
  const std::optional<UnwindRule> rule = rules_.FindUncached(caller);
  if (!rule) return Fail(WalkEnd::kBadAddress);
  Settle(caller, *rule, rules_.last_code_kind());
  return true;
}

TICKWALK_ALWAYS_INLINE void Walker::Settle(const Frame& frame,
                                           const UnwindRule& rule,
                                           FrameKind code_kind) {
  frame_ = frame;
  rule_ = rule;
  arrival_ = Arrival::kByRule;
  kind_ = rule.kind == Kind::kSignalFrame  ? FrameKind::kSignal
          : rule.kind == Kind::kFiberStart ? FrameKind::kFiberStart
                                           : code_kind;
}

// Runs the fast loop, which reads a live stack in place. Any frame that the
// loop is unsure of is left to Step.
void** Walker::StepWhileCached(void** out, void** out_end, FramePlace* places) {
  if (stack_.is_copy() || frame_.sp % kWordSize != 0 ||
      return_address_resolver.load(std::memory_order_relaxed) != nullptr)
    return out;
  CachedSteps steps = {frame_.pc, frame_.sp, frame_.fp, frame_.alt_fp,
                       rules_.last_cached()};
  const uintptr_t end = stack_.ProvedEnd(frame_.sp);
  void** const stop =
      places == nullptr
          ? steps.Run</*kMayChase=*/true>(end, rules_.salt(), out, out_end,
                                          [] {})
          : steps.Run</*kMayChase=*/false>(
                end, rules_.salt(), out, out_end, [&] {
                  *places++ = {.sp = steps.sp,
                               .fp = steps.fp,
                               .lacks_table = LacksTable(steps.rule.Unpack())};
                });
  if (stop != out) {
    guessed_ |= PackedRule(steps.rules_used).is_guess();
    Settle({steps.pc, steps.sp, steps.fp, steps.alt_fp, 0, false},
           steps.rule.Unpack(), FrameKind::kNative);
  }
  return stop;
}

size_t Walker::Collect(void** frames, FrameKind* kinds, size_t limit,
                       FramePlace* places) noexcept {
  size_t count = 0;
  do {
    if (count == limit) {
      end_ = WalkEnd::kFrameLimit;
      break;
    }
    const size_t run_start = count;
    frames[count++] = ToPointer(frame_.address());
    if (places != nullptr) places[run_start] = place();
    count = static_cast<size_t>(
        StepWhileCached(frames + count, frames + limit,
                        places != nullptr ? places + count : nullptr) -
        frames);
    if (kinds != nullptr) {
      // A run goes only through plain frames, so only its last can be another
      // kind.
      for (size_t i = run_start; i < count; ++i) kinds[i] = FrameKind::kNative;
      kinds[count - 1] = kind_;
    }
  } while (Step());
  return count;
}

}  // namespace tickwalk::internal
