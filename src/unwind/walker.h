#ifndef TICKWALK_UNWIND_WALKER_H_
#define TICKWALK_UNWIND_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/thread_record.h"
#include "tickwalk/register_state.h"
#include "tickwalk/stack_sample.h"
#include "unwind/frame.h"
#include "unwind/register_tracker.h"
#include "unwind/rule_finder.h"
#include "unwind/stack_reader.h"

namespace tickwalk::internal {

// Steps from frame to caller on any thread's stack. It moves to a caller only
// once that has passed every check: inside the stack, aligned, further out, and
// at a return address in code. Signal-safe.
class Walker {
 public:
  Walker(const AddressSpace& space, const StackReader& stack, bool use_tables,
         LibraryList& libraries)
      : stack_(stack), rules_(space, use_tables, libraries) {}

  // False if the pc is not code.
  bool Start(const RegisterState& registers) noexcept;
  // The same, where any register but the pc and sp may be unknown.
  bool Start(const RegisterFile& registers) noexcept;
  // The same at a frame that another walk has reached.
  bool Start(const Frame& frame) noexcept;
  // False at the end of the walk.
  bool Step() noexcept;
  // Writes this frame and its callers, and returns how many. `kinds` and
  // `places` may be null.
  size_t Collect(void** frames, FrameKind* kinds, size_t limit,
                 FramePlace* places = nullptr) noexcept;

  // Goes to the frame that an exit recorded, unless it is there already.
  bool ResumeAt(uintptr_t return_slot, uintptr_t sp, uintptr_t fp) noexcept;
  void MarkCodeAt(uintptr_t address) { rules_.GeneratedCodeAt(address); }

  // Whether the next step may need a frame pointer that is not known.
  bool lacks_frame_pointer() const {
    return frame_.fp == Frame::kUnknown &&
           (rule_.kind == UnwindRule::Kind::kFromFp ||
            rule_.kind == UnwindRule::Kind::kNeedsRow);
  }
  // How far above the frame pointer the return address lies. It is a word,
  // except in code such as libffi's, which moves its frame.
  uintptr_t return_slot_from_fp() const {
    return rule_.kind == UnwindRule::Kind::kFromFp
               ? rule_.cfa_offset - rule_.return_slot
               : kWordSize;
  }
  // Step, but by the frame's own rule alone.
  bool StepByOwnRule() noexcept { return StepBy(rule_); }
  bool has_guessed() const { return guessed_; }
  const Frame& frame() const { return frame_; }
  FrameKind kind() const { return kind_; }
  FramePlace place() const {
    return {frame_.sp,
            frame_.fp,
            frame_.interrupted,
            rule_.kind == UnwindRule::Kind::kByRuntime,
            arrival_ == Arrival::kByRuntimesGuess,
            LacksTable(rule_)};
  }
  WalkEnd end() const { return end_; }
  std::optional<uintptr_t> TopOfStack() { return stack_.Read(frame_.sp); }

 private:
  static constexpr int kMaxSignalFrames = 32;
  enum class Arrival : uint8_t { kByRule, kByRuntime, kByRuntimesGuess };

  static bool LacksTable(const UnwindRule& rule) {
    return rule.trust != UnwindRule::Trust::kExact ||
           rule.kind >= UnwindRule::Kind::kNone;
  }
  bool Fail(WalkEnd end) {
    end_ = end;
    return false;
  }
  bool StepBy(const UnwindRule& rule);
  bool StepByOffsets(const UnwindRule& rule);
  bool StepByRow();
  bool StepBySignalFrame(uint32_t context_offset);
  bool StepByRuntime();
  bool StepByGuess();
  bool MoveTo(const Frame& caller);
  void Settle(const Frame& frame, const UnwindRule& rule, FrameKind code_kind);
  bool MoveAcrossSignal(const Frame& interrupted);
  void** StepWhileCached(void** out, void** out_end, FramePlace* places);

  Frame frame_;
  UnwindRule rule_;  // The frame's.
  FrameKind kind_ = FrameKind::kNative;
  WalkEnd end_ = WalkEnd::kBadAddress;
  Arrival arrival_ = Arrival::kByRule;  // At this frame.
  bool guessed_ = false;
  int signal_frames_ = 0;
  StackReader stack_;
  RuleFinder rules_;
  RegisterTracker tracker_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_WALKER_H_
