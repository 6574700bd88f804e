// There are three kinds of frame. An interpreted one has a frame pointer. A
// compiled one has a fixed size, between its prologue and its epilogue. Most
// stubs say nothing of theirs, so their caller is searched for.
#include "guests/hotspot/stepper.h"

#include "arch/code_scan.h"
#include "guests/hotspot/code_cache.h"
#include "guests/hotspot/methods.h"

namespace tickwalk::internal {
namespace {

using Layout = HotSpotLayout;
using Result = std::optional<RuntimeStep>;

Result AsGuess(Result step) {
  if (step) step->is_guess = true;
  return step;
}

class Stepper {
 public:
  Stepper(const Layout& layout, GuestMemory& memory, const Frame& frame,
          StackReader& stack)
      : layout_(layout),
        memory_(memory),
        cache_(layout, memory),
        frame_(frame),
        stack_(stack) {}

  Result Run(bool is_innermost) {
    if (cache_.IsInterpreter(frame_.pc))
      return is_innermost ? FromRunningInterpreter() : FromInterpreter();
    if (cache_.IsCallStub(frame_.pc)) return ToNative();
    const std::optional<CodeBlob> blob = cache_.Find(frame_.lookup_address());
    if (!blob) return std::nullopt;
    if (blob->frame_size == 0) return AsGuess(FromStub(*blob));
    if (frame_.interrupted) return FromInterrupted(*blob);
    if (!blob->is_method) return FromSizedStub(*blob);
    const Result step = Above(frame_.sp + blob->frame_size);
    // Code may push a few registers around a call of the VM.
    return step || !is_innermost ? step : AsGuess(SearchAbove(*blob));
  }

 private:
  uintptr_t Slot(uintptr_t address) { return stack_.Read(address).value_or(0); }

  static RuntimeStep StepTo(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
    return {{pc, sp, fp, Frame::kUnknown, 0, false}};
  }

  // The interpreter pushes its return addresses itself, so they follow no call.
  bool IsReturnAddress(uintptr_t pc) const {
    if (!cache_.range().Contains(pc)) return false;
    if (cache_.IsInterpreter(pc) || cache_.IsCallStub(pc)) return true;
    const std::optional<CodeBlob> blob = cache_.Find(pc - 1);
    if (!blob) return false;
    uint8_t bytes[32];
    const uintptr_t begin = pc - sizeof bytes / 2;
    MemoryView code({begin, begin + cache_.CopyCode(*blob, begin, bytes)},
                    bytes);
    return Cpu::FollowsCall(code, pc) || cache_.IsDeoptHandler(*blob, pc);
  }

  // To a caller whose return address lies just below `sp`.
  Result To(uintptr_t sp, uintptr_t fp) {
    const uintptr_t pc = Slot(sp - kWordSize);
    return IsReturnAddress(pc) ? Result(StepTo(pc, sp, fp)) : std::nullopt;
  }
  // The same, where the frame pointer was saved below that.
  Result Above(uintptr_t sp) { return To(sp, Slot(sp - 2 * kWordSize)); }

  // The walker checks a native return address.
  Result ToNative(uintptr_t sp, uintptr_t fp) {
    const uintptr_t pc = Slot(sp - kWordSize);
    if (pc == 0 || cache_.range().Contains(pc)) return std::nullopt;
    RuntimeStep step = StepTo(pc, sp, fp);
    step.is_runtimes = false;
    return step;
  }
  Result ToNative() {
    return ToNative(frame_.fp + 2 * kWordSize, Slot(frame_.fp));
  }

  // Arguments and locals lie between the frame and its caller's own sp, which a
  // compiled caller's size counts from.
  Result FromInterpreter() {
    Result step = Above(frame_.fp + 2 * kWordSize);
    if (!step || cache_.IsInterpreter(step->caller.pc) ||
        cache_.IsCallStub(step->caller.pc))
      return step;
    if (frame_.sp > frame_.fp - Layout::kCallersSp) return std::nullopt;
    step->caller.sp = Slot(frame_.fp - Layout::kCallersSp);
    return step;
  }

  // As a method starts and ends it has no frame, and the frame pointer is its
  // caller's. That does no harm if the caller is interpreted too. But a
  // compiled one may have left anything there, even an outer frame's pointer.
  Result FromRunningInterpreter() {
    const bool is_half_built = frame_.fp - frame_.sp < Layout::kFixedFrameSize;
    if (is_half_built) return AsGuess(FromInterpreter());
    if (HasMethod() && !HasFramesBelow()) return FromInterpreter();
    const Result step = SearchFromSp();
    return step && cache_.IsCallStub(step->caller.pc) ? AsGuess(step)
                                                      : std::nullopt;
  }

  bool HasMethod() {
    return JavaMethod::At(layout_, {memory_, GuestReader::Access::kAny},
                          Slot(frame_.fp - Layout::kMethod))
        .has_value();
  }

  // Whether the interpreted frame at the frame pointer has made a call, and its
  // callee has built a frame. Only then is the return address far from sp.
  bool HasFramesBelow() {
    constexpr uintptr_t kMaxLocalsSize = 2048;
    uintptr_t sp_at_call = Slot(frame_.fp - Layout::kSpAtCall);
    if (sp_at_call == 0) return false;
    // Newer versions store it in words from the frame pointer.
    if (static_cast<intptr_t>(sp_at_call) < 0)
      sp_at_call = frame_.fp + sp_at_call * kWordSize;
    if (sp_at_call > frame_.sp + kMaxLocalsSize) return true;
    for (uintptr_t at = frame_.sp + 2 * kWordSize; at < sp_at_call;
         at += kWordSize) {
      if (cache_.IsInterpreter(Slot(at))) return true;
    }
    return false;
  }

  // A stub for a safepoint returns to the poll, which is no call. One that
  // deoptimises has interpreted frames above it that are not filled in yet.
  Result FromSizedStub(const CodeBlob& blob) {
    const uintptr_t sp = frame_.sp + blob.frame_size;
    const uintptr_t pc = Slot(sp - kWordSize);
    if ((cache_.IsInterpreter(pc) || cache_.IsCallStub(pc)) &&
        Deoptimises(blob))
      return std::nullopt;
    if (const std::optional<CodeBlob> caller = cache_.Find(pc - 1);
        caller && caller->is_method)
      return StepTo(pc, sp, Slot(sp - 2 * kWordSize));
    const Result step = Above(sp);
    return step ? step : AsGuess(FromStub(blob));
  }

  Result FromInterrupted(const CodeBlob& blob) {
    const bool is_in_prologue = frame_.pc < blob.prologue_end;
    if (const std::optional<UnwindRule> rule =
            RuleAtEdge(blob, is_in_prologue)) {
      const uintptr_t sp = frame_.sp + rule->cfa_offset;
      if (Result step =
              To(sp, rule->fp_slot != 0 ? Slot(sp - rule->fp_slot) : frame_.fp))
        return step;
    }
    if (!blob.is_method) return AsGuess(FromStub(blob));
    if (is_in_prologue) return AsGuess(SearchFromSp());
    if (Result step = Above(frame_.sp + blob.frame_size)) return step;
    // Some slow paths run after the epilogue, and others push registers.
    const Result step = To(frame_.sp + kWordSize, frame_.fp);
    return AsGuess(step ? step : SearchAbove(blob));
  }

  // Follows the instructions to the prologue's end, or to a return that is
  // near. Unset in the middle of the code.
  TICKWALK_NOINLINE std::optional<UnwindRule> RuleAtEdge(
      const CodeBlob& blob, bool is_in_prologue) const {
    constexpr int kLongestEpilogue = 6;
    uint8_t bytes[256];
    uintptr_t pc = frame_.pc;
    MemoryView code({pc, pc + cache_.CopyCode(blob, pc, bytes)}, bytes);
    FrameTracker tracker;
    const auto leave = [&](int64_t size) {
      if (size > 8) tracker.Load(Reg::kFp, Reg::kSp, size - 16);
      tracker.Load(Reg::kLink, Reg::kSp, size - 8);
      tracker.Add(Reg::kSp, Reg::kSp, size);
    };
    for (int count = 1;; ++count) {
      const Flow flow = Cpu::Step(code, pc, tracker);
      pc = flow.next;
      if (flow.kind == Flow::Kind::kStop) return std::nullopt;
      if (is_in_prologue) {
        if (pc < blob.prologue_end && flow.kind != Flow::Kind::kReturn)
          continue;
        if (flow.kind != Flow::Kind::kReturn)
          leave(static_cast<int64_t>(blob.frame_size));
        break;
      }
      if (flow.kind == Flow::Kind::kReturn) break;
      // An exception is passed on by a jump, after the frame has been popped.
      if (flow.kind == Flow::Kind::kJump && !blob.code.Contains(flow.target)) {
        leave(8);
        break;
      }
      if (count == kLongestEpilogue || flow.kind == Flow::Kind::kCall ||
          flow.kind == Flow::Kind::kJump ||
          flow.kind == Flow::Kind::kIndirectJump)
        return std::nullopt;
    }
    const std::optional<UnwindRule> rule = tracker.RuleAtReturn();
    return rule && rule->kind == UnwindRule::Kind::kFromSp ? rule
                                                           : std::nullopt;
  }

  // A stub has no frame, or a frame pointer, or a few pushed registers.
  Result FromStub(const CodeBlob& blob) {
    if (frame_.interrupted) {
      char room[48];
      const std::string_view name = cache_.NameOf(blob, room);
      // Only the VM calls this one.
      if (name.starts_with("flush_icache"))
        return ToNative(frame_.sp + kWordSize, frame_.fp);
      // Its caller pushes two arguments, outside its own frame.
      if (name.find("slow_subtype_check") != std::string_view::npos) {
        Result step = SearchFromSp();
        if (step) step->caller.sp += 2 * kWordSize;
        return step;
      }
      if (Result step = To(frame_.sp + kWordSize, frame_.fp)) return step;
      if (Result step = blob.frame_size != 0
                            ? Above(frame_.sp + blob.frame_size)
                            : Result())
        return step;
    }
    const uintptr_t height = frame_.fp - frame_.sp;
    if (height >= 2 * kMinPageSize ||
        (height >= Layout::kFixedFrameSize && HasMethod()))
      return SearchFromSp();
    // The barrier at a method's entry pushes -1 before it makes its frame.
    const uintptr_t extra =
        Slot(frame_.fp + kWordSize) == UINTPTR_MAX ? kWordSize : 0;
    if (Result step = To(frame_.fp + 2 * kWordSize + extra, Slot(frame_.fp)))
      return step;
    const Result step = SearchFromSp();
    return step ? step : ToNative();
  }

  bool Deoptimises(const CodeBlob& blob) const {
    char room[16];
    const std::string_view name = cache_.NameOf(blob, room);
    return name.starts_with("Deopt") || name.starts_with("UncommonTrap");
  }

  // Beyond these few words, a return address is more likely another frame's.
  static constexpr uintptr_t kSearchedSize = 24 * kWordSize;

  Result SearchFromSp() {
    for (uintptr_t at = kWordSize; at <= kSearchedSize; at += kWordSize) {
      // What the frame pointer points at is a frame of another kind.
      if (frame_.sp + at == frame_.fp + 2 * kWordSize) break;
      if (Result step = To(frame_.sp + at, frame_.fp)) return step;
    }
    return std::nullopt;
  }

  Result SearchAbove(const CodeBlob& blob) {
    for (uintptr_t at = kWordSize; at <= kSearchedSize; at += kWordSize) {
      if (Result step = Above(frame_.sp + blob.frame_size + at)) return step;
    }
    return std::nullopt;
  }

  const Layout& layout_;
  GuestMemory& memory_;
  const CodeCache cache_;
  const Frame& frame_;
  StackReader& stack_;
};

}  // namespace

std::optional<RuntimeStep> StepOutOfHotSpotFrame(const HotSpotLayout& layout,
                                                 GuestMemory& memory,
                                                 const Frame& frame,
                                                 bool is_innermost,
                                                 StackReader& stack) noexcept {
  return Stepper(layout, memory, frame, stack).Run(is_innermost);
}

}  // namespace tickwalk::internal
