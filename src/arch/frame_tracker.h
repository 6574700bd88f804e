#ifndef TICKWALK_ARCH_FRAME_TRACKER_H_
#define TICKWALK_ARCH_FRAME_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/unwind_rule.h"

namespace tickwalk::internal {

// The registers that unwinding follows, on any CPU. A CPU without a link
// register loads kLink from the stack as it returns.
enum class Reg : uint8_t { kSp, kFp, kAltFp, kLink, kOther };

// Runs one path through a function symbolically, so that at its return the
// caller's registers are known in terms of those at the path's start. A CPU's
// decoder reports each instruction's effect; kOther is accepted anywhere and
// stands for an unknown value. Signal-safe.
class FrameTracker {
 public:
  void Add(Reg target, Reg source, int64_t offset);  // target = source + offset
  void Load(Reg target, Reg base, int64_t offset);   // target = [base + offset]
  void Store(Reg source, Reg base, int64_t offset);  // [base + offset] = source
  // Load, with `base` as it was in `earlier`.
  void LoadAsIn(const FrameTracker& earlier, Reg target, Reg base,
                int64_t offset);
  void Clobber(Reg target) { Add(target, Reg::kOther, 0); }

  // The path has come back from a call.
  void NoteCall();
  bool has_called() const { return has_called_; }
  // Whether the function would have had no frame at its last call. That is rare
  // in truth, and usual when the call does not return and the path has run on
  // into the next function.
  bool ReturnsThroughCallersTop() const {
    return has_called_ && Get(Reg::kLink) == top_at_call_;
  }

  // The rule that holds at the path's start, if the path now returns to kLink.
  // Only Windows x64 lets a function save registers in its caller's frame.
  std::optional<UnwindRule> RuleAtReturn(
      bool allows_argument_space = false) const;
  // The rule that holds now, if the path started at the function's prologue.
  std::optional<UnwindRule> RuleAfterPrologue() const;

  // For a path that started at the function's entry: how far fp lies above sp.
  // Unset if fp does not point into the frame, or sp cannot be followed.
  std::optional<int32_t> FrameHeight() const;
  // Whether sp has moved by an unknown amount while fp points into the frame.
  bool HasVariableFrame() const;

 private:
  // `origin`'s first value plus `offset`, or what memory held there.
  // It is packed, because a search keeps many on the handler's stack.
  class Value {
   public:
    static constexpr int32_t kOffsetLimit = 1 << 27;
    constexpr Value() : Value(Reg::kOther) {}
    constexpr explicit Value(Reg origin, int32_t offset = 0,
                             bool loaded = false)
        : bits_(offset * 16 + (loaded ? 8 : 0) + static_cast<int32_t>(origin)) {
    }

    Reg origin() const { return static_cast<Reg>(bits_ & 7); }
    bool loaded() const { return (bits_ & 8) != 0; }
    int32_t offset() const { return bits_ >> 4; }
    bool is_address() const { return origin() != Reg::kOther && !loaded(); }
    bool is_on_stack() const { return origin() == Reg::kSp && !loaded(); }
    friend bool operator==(const Value&, const Value&) = default;

   private:
    int32_t bits_;
  };
  struct Spill {
    Value slot;
    Value value;
  };
  static constexpr size_t kTracked = 4;

  static size_t Index(Reg reg) { return static_cast<size_t>(reg); }
  Value Get(Reg reg) const {
    return reg == Reg::kOther ? Value() : values_[Index(reg)];
  }
  Value Plus(Reg base, int64_t offset) const;
  Value ContentAt(Reg base, int64_t offset) const;

  Value values_[kTracked] = {Value(Reg::kSp), Value(Reg::kFp),
                             Value(Reg::kAltFp), Value(Reg::kLink)};
  Spill spills_[kTracked - 1];  // Where the path first saved each but kSp.
  Value top_at_call_;
  bool has_called_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_ARCH_FRAME_TRACKER_H_
