// Finds a frame's rule from its instructions alone, by following them forward
// to the function's return. This covers code without tables, and with it the
// no-frame regions: prologues, epilogues, leaves and stubs in which the frame
// pointer is still, or again, the caller's.
#ifndef TICKWALK_ARCH_CODE_SCAN_H_
#define TICKWALK_ARCH_CODE_SCAN_H_

#include <cstdint>
#include <optional>

#include "arch/frame_tracker.h"
#include "base/memory_view.h"
#include "base/unwind_rule.h"

namespace tickwalk::internal {

// Where control goes after an instruction.
struct Flow {
  enum class Kind : uint8_t {
    kNext,
    kPadding,  // As kNext, for what may also stand between two functions.
    kCall,
    kJump,          // To `target`.
    kBranch,        // To `target` or `next`.
    kReturn,        // To kLink, or a tail call that will return there.
    kIndirectJump,  // May be a return or a tail call, as the tracker assumes.
    kStop,          // A trap, or bytes that are not understood.
  };
  Kind kind = Kind::kStop;
  uintptr_t next = 0;
  uintptr_t target = 0;
};

// Decodes the instruction at `pc` and applies it to `frame`.
using StepFunction = Flow (*)(MemoryView& code, uintptr_t pc,
                              FrameTracker& frame);

// Which paths a search keeps when it has no room for all. A function ends in
// its epilogue, but a JIT's traces leave through shared stubs that were
// generated before them.
enum class ReturnLies : uint8_t { kLater, kEarlier };

// `after_call` says that `pc` is a return address. Takes bounded time.
// Signal-safe.
std::optional<UnwindRule> ScanToReturn(
    StepFunction step, MemoryView& code, uintptr_t pc, bool after_call,
    ReturnLies where = ReturnLies::kLater) noexcept;

// The rule at `pc`, from the prologue that starts at `start`. Signal-safe.
std::optional<UnwindRule> ScanPrologue(StepFunction step, MemoryView& code,
                                       uintptr_t start, uintptr_t pc) noexcept;

// Whether `pc` is a few instructions after `start`, with no jump or return
// between them. Signal-safe.
bool RunsStraightTo(StepFunction step, MemoryView& code, uintptr_t start,
                    uintptr_t pc) noexcept;

// Whether the code after `pc` makes one more call at most, and then leaves for
// another frame than its caller's. Signal-safe.
bool SoonLeavesElsewhere(StepFunction step, MemoryView& code,
                         uintptr_t pc) noexcept;

// The first instruction from `pc` on that is not padding. Signal-safe.
uintptr_t SkipPadding(StepFunction step, MemoryView& code,
                      uintptr_t pc) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_ARCH_CODE_SCAN_H_
