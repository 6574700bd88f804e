#ifndef TICKWALK_UNWIND_REGISTER_TRACKER_H_
#define TICKWALK_UNWIND_REGISTER_TRACKER_H_

#include <cstdint>
#include <optional>

#include "unwind/frame.h"
#include "unwind/rule_finder.h"
#include "unwind/stack_reader.h"

namespace tickwalk::internal {

// The walker's slow path: steps by a table's whole row.
//
// The walker itself follows only a few registers. When a row needs another, the
// tracker recovers it by stepping, with every register, from the last frame
// where all were known up to the walker's. It keeps its place, so a walk passes
// each frame at most twice. Signal-safe.
class RegisterTracker {
 public:
  struct Step {
    Frame caller;  // Interrupted, if the step was through a signal frame.
    // The row takes sp from another register, as longjmp's does. The step then
    // leads to where the function is going, which need not be its caller.
    bool switches_context = false;
  };

  // Starts again from `frame`, whose other registers are in `context`, if set.
  void Anchor(const Frame& frame, const void* context) {
    anchor_ = frame;
    context_ = context;
    is_loaded_ = false;
  }

  void Anchor(const Frame& frame, const RegisterFile& registers) {
    anchor_ = frame;
    registers_ = registers;
    is_loaded_ = true;
  }

  // Checks only that the caller's registers could be computed.
  std::optional<Step> StepByRow(const Frame& frame, RuleFinder& rules,
                                StackReader& stack) noexcept;

 private:
  bool CatchUp(const Frame& frame, RuleFinder& rules, StackReader& stack);

  Frame anchor_;  // Where `registers_` stand, once loaded.
  const void* context_ = nullptr;
  bool is_loaded_ = false;
  RegisterFile registers_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_REGISTER_TRACKER_H_
