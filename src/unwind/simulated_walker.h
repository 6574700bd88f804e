#ifndef TICKWALK_UNWIND_SIMULATED_WALKER_H_
#define TICKWALK_UNWIND_SIMULATED_WALKER_H_

#include <cstdint>

#include "base/address.h"
#include "tickwalk/frame_iterator.h"
#include "tickwalk/scopes.h"

namespace tickwalk::internal {

// Follows a simulated CPU's frame pointers. Its code is not this CPU's, so no
// table or instruction is read. Signal-safe.
class SimulatedWalker {
 public:
  void Start(const Simulator& simulator) {
    Simulator::State state;
    if (!simulator.GetState(&state)) return;
    frame_ = {FrameKind::kGenerated, state.registers.pc, state.registers.sp,
              state.registers.fp};
    stack_ = {ToAddress(state.stack_begin), ToAddress(state.stack_end)};
  }

  bool Next(StackFrame* frame) {
    if (frame_.address == nullptr) return false;
    *frame = frame_;
    const uintptr_t fp = ToAddress(frame_.fp);
    const bool has_caller = stack_.Contains(fp, 2 * kWordSize) &&
                            fp >= ToAddress(frame_.sp) && fp % kWordSize == 0;
    if (fp != 0 && !has_caller) end_ = WalkEnd::kBadStack;
    frame_ = has_caller ? StackFrame{FrameKind::kGenerated,
                                     LoadForeign<void*>(fp + kWordSize),
                                     ToPointer(fp + 2 * kWordSize),
                                     LoadForeign<void*>(fp)}
                        : StackFrame();
    return true;
  }

  WalkEnd end() const { return end_; }

 private:
  StackFrame frame_;
  AddressRange stack_;
  WalkEnd end_ = WalkEnd::kGuessed;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_SIMULATED_WALKER_H_
