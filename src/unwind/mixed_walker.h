#ifndef TICKWALK_UNWIND_MIXED_WALKER_H_
#define TICKWALK_UNWIND_MIXED_WALKER_H_

#include <cstddef>
#include <cstdint>

#include "tickwalk/frame_iterator.h"
#include "unwind/scope_reader.h"
#include "unwind/simulated_walker.h"
#include "unwind/walker.h"

namespace tickwalk::internal {

// The Walker's frames, merged in stack order with those that a runtime's scopes
// stand for. A scope comes just before the native frame that made it, so the
// Walker runs one step ahead, to show where that frame ends. Signal-safe.
class MixedWalker {
 public:
  MixedWalker(const RegisterState& registers, ThreadRecord* thread,
              const WalkOptions& options, LibraryList& libraries)
      : walker_(AddressSpace::Own(), StackReader(thread),
                options.unwinder != Unwinder::kFramePointer, libraries),
        scopes_(thread, ToAddress(registers.sp)),
        guest_only_(options.guest_only),
        wants_called_function_(options.guest_only &&
                               options.include_called_function) {
    Start(registers, options);
  }

  // False if the sample is spoiled, or is not the runtime's.
  bool is_trusted() const { return is_trusted_; }
  std::optional<uintptr_t> TopOfStack() { return walker_.TopOfStack(); }

  bool Next(StackFrame* frame) noexcept;
  // All but the entries and exits, which have no code. `kinds` and
  // `places` may be null.
  size_t Collect(void** frames, FrameKind* kinds, size_t limit,
                 FramePlace* places) noexcept;
  WalkEnd end() const { return has_own_end_ ? end_ : walker_.end(); }

 private:
  void Start(const RegisterState& registers,
             const WalkOptions& options) noexcept;
  bool NextUnfiltered(StackFrame* frame);
  bool NextOfScope(const ScopeRecord& scope, StackFrame* frame);
  void StepNative();
  bool ResumeAtExit();
  void FindNextExit();
  void End(WalkEnd end);
  bool is_moving() const { return summary_.state == VmState::kGc; }

  Walker walker_;
  ScopeReader scopes_;
  ScopeReader::Summary summary_;
  SimulatedWalker simulated_;
  StackFrame held_;  // The native frame that waits for its scopes.
  FramePlace held_place_;
  const ScopeRecord* next_scope_ = nullptr;
  const ScopeRecord* next_exit_ = nullptr;  // Of those from generated code.
  uintptr_t interpreter_cursor_ = 0;
  uintptr_t interpreter_steps_ = 0;
  WalkEnd end_ = WalkEnd::kComplete;
  bool guest_only_;
  bool wants_called_function_;
  bool is_trusted_ = false;
  bool has_native_ = false;  // The Walker stands at a frame not yet taken.
  bool has_own_end_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_MIXED_WALKER_H_
