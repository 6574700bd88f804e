#include "arch/code_scan.h"

#include <algorithm>
#include <cstddef>

namespace tickwalk::internal {
namespace {

constexpr int kMaxInstructions = 2000;
// Larger limits would overflow the stack that a signal handler may use.
constexpr size_t kMaxWaitingPaths = 6;
constexpr size_t kMaxTargets = 64;

// Every true path to a return gives the same rule. A false one runs on after a
// call that does not return, so the search takes the least risky path first:
// each call adds to the risk, and a call followed by padding adds much more.
constexpr uint16_t kCallRisk = 1;
constexpr uint16_t kPaddedCallRisk = 16;

struct Path {
  uintptr_t pc = 0;
  FrameTracker frame;
  uint16_t risk = 0;
  bool after_call = false;
};

class Search {
 public:
  Search(StepFunction step, MemoryView& code, ReturnLies where)
      : step_(step), code_(code), is_safer_{where} {}

  std::optional<UnwindRule> Run(uintptr_t pc, bool after_call) {
    Path& start = waiting_[waiting_count_++];
    start.pc = pc;
    start.after_call = after_call;
    if (after_call) start.frame.NoteCall();
    while (waiting_count_ > 0 && budget_ > 0) {
      Path* safest =
          std::min_element(waiting_, waiting_ + waiting_count_, is_safer_);
      Path path = *safest;
      *safest = waiting_[--waiting_count_];
      if (const std::optional<UnwindRule> rule = Follow(path)) return rule;
    }
    return doubtful_;
  }

 private:
  // Of two equally safe paths, take the one that is nearer the return.
  struct IsSafer {
    bool operator()(const Path& a, const Path& b) const {
      if (a.risk != b.risk) return a.risk < b.risk;
      return where == ReturnLies::kLater ? a.pc > b.pc : a.pc < b.pc;
    }
    ReturnLies where;
  };

  void Postpone(const Path& path) {
    if (waiting_count_ < kMaxWaitingPaths) {
      waiting_[waiting_count_++] = path;
      return;
    }
    Path* riskiest =
        std::max_element(waiting_, waiting_ + waiting_count_, is_safer_);
    if (is_safer_(path, *riskiest)) *riskiest = path;
  }

  // Only low bits are stored. A collision merely skips one path.
  bool IsNewTarget(uintptr_t target) {
    const auto key = static_cast<uint16_t>(target);
    uint16_t* end = targets_ + std::min<size_t>(target_count_, kMaxTargets);
    if (std::find(targets_, end, key) != end) return false;
    targets_[target_count_++ % kMaxTargets] = key;
    return true;
  }

  // Goes on until the path ends or has to wait for safer ones.
  std::optional<UnwindRule> Follow(Path& path) {
    while (--budget_ > 0) {
      const Flow flow = step_(code_, path.pc, path.frame);
      const bool after_call = path.after_call;
      path.after_call = false;
      path.pc = flow.next;
      switch (flow.kind) {
        case Flow::Kind::kNext:
          break;
        case Flow::Kind::kPadding:
          if (!after_call) break;
          path.risk += kPaddedCallRisk;
          Postpone(path);
          return std::nullopt;
        case Flow::Kind::kCall:
          path.frame.NoteCall();
          path.after_call = true;
          path.risk += kCallRisk;
          Postpone(path);
          return std::nullopt;
        case Flow::Kind::kJump:
          if (!IsNewTarget(flow.target)) return std::nullopt;
          path.pc = flow.target;
          break;
        case Flow::Kind::kBranch:
          if (IsNewTarget(flow.target)) {
            path.pc = flow.target;
            Postpone(path);
            path.pc = flow.next;
          }
          break;
        case Flow::Kind::kReturn:
        case Flow::Kind::kIndirectJump:
          return Finish(path.frame, flow.kind == Flow::Kind::kReturn);
        case Flow::Kind::kStop:
          return std::nullopt;
      }
    }
    return std::nullopt;
  }

  std::optional<UnwindRule> Finish(const FrameTracker& frame,
                                   bool surely_leaves) {
    std::optional<UnwindRule> rule = frame.RuleAtReturn();
    if (!rule || surely_leaves) return rule;
    // The largest frame wins: that jump came after an epilogue.
    if (!doubtful_ || rule->cfa_offset > doubtful_->cfa_offset) {
      rule->trust = UnwindRule::Trust::kDoubtful;
      doubtful_ = rule;
    }
    return std::nullopt;
  }

  StepFunction step_;
  MemoryView& code_;
  Path waiting_[kMaxWaitingPaths];
  uint16_t targets_[kMaxTargets] = {};
  // These are narrow, since this lies on the deepest path of a tick's stack.
  int16_t budget_ = kMaxInstructions;
  uint16_t waiting_count_ = 0;
  uint16_t target_count_ = 0;
  const IsSafer is_safer_;
  std::optional<UnwindRule> doubtful_;
};

}  // namespace

std::optional<UnwindRule> ScanToReturn(StepFunction step, MemoryView& code,
                                       uintptr_t pc, bool after_call,
                                       ReturnLies where) noexcept {
  return Search(step, code, where).Run(pc, after_call);
}

std::optional<UnwindRule> ScanPrologue(StepFunction step, MemoryView& code,
                                       uintptr_t start, uintptr_t pc) noexcept {
  constexpr int kMaxLength = 48;
  FrameTracker frame;
  std::optional<UnwindRule> rule;
  for (int i = 0; i < kMaxLength && start < pc; ++i) {
    const Flow flow = step(code, start, frame);
    // Compilers mix the prologue with the body, so keep the fullest frame seen.
    const std::optional<UnwindRule> now = frame.RuleAfterPrologue();
    if (now && (!rule || now->kind != rule->kind ||
                now->cfa_offset >= rule->cfa_offset))
      rule = now;
    if (flow.kind != Flow::Kind::kNext && flow.kind != Flow::Kind::kPadding &&
        flow.kind != Flow::Kind::kBranch)
      break;
    start = flow.next;
  }
  return rule;
}

bool RunsStraightTo(StepFunction step, MemoryView& code, uintptr_t start,
                    uintptr_t pc) noexcept {
  constexpr uintptr_t kMaxDistance = 256;
  if (pc - start > kMaxDistance) return false;
  FrameTracker unused;
  while (start < pc) {
    const Flow flow = step(code, start, unused);
    if (flow.kind != Flow::Kind::kNext && flow.kind != Flow::Kind::kPadding &&
        flow.kind != Flow::Kind::kCall && flow.kind != Flow::Kind::kBranch) {
      return false;
    }
    start = flow.next;
  }
  return start == pc;
}

bool SoonLeavesElsewhere(StepFunction step, MemoryView& code,
                         uintptr_t pc) noexcept {
  constexpr int kMaxDistance = 64;
  FrameTracker frame;
  for (int i = 0, calls = 0; i < kMaxDistance && calls < 2; ++i) {
    const Flow flow = step(code, pc, frame);
    if (flow.kind == Flow::Kind::kIndirectJump) return true;
    if (flow.kind == Flow::Kind::kReturn) return !frame.RuleAtReturn();
    if (flow.kind == Flow::Kind::kCall) ++calls;
    pc = flow.next;
  }
  return false;
}

uintptr_t SkipPadding(StepFunction step, MemoryView& code,
                      uintptr_t pc) noexcept {
  constexpr int kMaxPaddingInstructions = 64;
  FrameTracker unused;
  for (int i = 0; i < kMaxPaddingInstructions; ++i) {
    const Flow flow = step(code, pc, unused);
    if (flow.kind != Flow::Kind::kPadding) break;
    pc = flow.next;
  }
  return pc;
}

}  // namespace tickwalk::internal
