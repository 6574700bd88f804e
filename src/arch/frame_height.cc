#include "arch/frame_height.h"

#include <unordered_map>
#include <vector>

namespace tickwalk::internal {
namespace {

class HeightSearch {
 public:
  HeightSearch(StepFunction step, MemoryView& code, AddressRange function)
      : step_(step), code_(code), function_(function) {}

  std::optional<int32_t> Run(uintptr_t pc) {
    Explore(function_.begin, {});
    // A switch's cases and exception handlers are reached by no direct jump.
    // They run in the same frame as the rest of the body.
    while (!gaps_.empty() && body_) {
      const uintptr_t start = SkipPadding(step_, code_, gaps_.back());
      gaps_.pop_back();
      if (!visits_.contains(start)) Explore(start, *body_);
    }
    const auto visit = visits_.find(pc);
    if (has_failed_ || visit == visits_.end() || visit->second.has_conflict)
      return std::nullopt;
    return visit->second.height;
  }

 private:
  static constexpr size_t kMaxInstructions = 50'000;

  struct Path {
    uintptr_t pc;
    FrameTracker frame;
    bool has_conflict;  // It has met a path with another height.
  };
  struct Visit {
    std::optional<int32_t> height;
    bool has_conflict;
  };

  void Explore(uintptr_t start, const FrameTracker& frame) {
    paths_.push_back({start, frame, false});
    while (!paths_.empty() && !has_failed_) {
      Path path = paths_.back();
      paths_.pop_back();
      if (function_.Contains(path.pc) && HasNews(path)) Advance(path);
    }
  }

  // An instruction is passed twice at most: once more to spread a conflict.
  bool HasNews(Path& path) {
    const std::optional<int32_t> height = path.frame.FrameHeight();
    const auto [place, is_new] =
        visits_.try_emplace(path.pc, Visit{height, path.has_conflict});
    Visit& visit = place->second;
    if (is_new) return true;
    if (visit.has_conflict || (!path.has_conflict && visit.height == height))
      return false;
    visit.has_conflict = path.has_conflict = true;
    return true;
  }

  void Advance(Path& path) {
    using Kind = Flow::Kind;
    const FrameTracker before = path.frame;
    const Flow flow = step_(code_, path.pc, path.frame);
    has_failed_ =
        path.frame.HasVariableFrame() || visits_.size() > kMaxInstructions;
    // A call may have arguments on the stack, so the lowest frame is the
    // body's.
    const bool is_in_body =
        (flow.kind == Kind::kCall || flow.kind == Kind::kIndirectJump) &&
        before.FrameHeight();
    if (is_in_body && (!body_ || before.FrameHeight() < body_->FrameHeight()))
      body_ = before;
    if (flow.kind == Kind::kJump || flow.kind == Kind::kBranch)
      paths_.push_back({flow.target, path.frame, path.has_conflict});
    if (flow.kind == Kind::kJump || flow.kind == Kind::kReturn ||
        flow.kind == Kind::kIndirectJump) {
      gaps_.push_back(flow.next);
    } else if (flow.kind != Kind::kStop) {
      paths_.push_back({flow.next, path.frame, path.has_conflict});
    }
  }

  const StepFunction step_;
  MemoryView& code_;
  const AddressRange function_;
  std::vector<Path> paths_;
  std::vector<uintptr_t> gaps_;  // What follows a jump or a return.
  std::unordered_map<uintptr_t, Visit> visits_;
  std::optional<FrameTracker> body_;
  bool has_failed_ = false;
};

}  // namespace

std::optional<int32_t> FindFrameHeight(StepFunction step, MemoryView& code,
                                       AddressRange function, uintptr_t pc) {
  return HeightSearch(step, code, function).Run(pc);
}

}  // namespace tickwalk::internal
