#include "unwind/mixed_walker.h"

#include <utility>

#include "platform/thread.h"
#include "tickwalk/runtime_instance.h"

namespace tickwalk::internal {
namespace {

using Kind = ScopeRecord::Kind;

bool IsGuest(FrameKind kind) {
  return kind == FrameKind::kGenerated || kind == FrameKind::kStub ||
         kind == FrameKind::kInterpreted;
}

}  // namespace

void MixedWalker::End(WalkEnd end) {
  end_ = end;
  has_own_end_ = true;
  has_native_ = false;
  next_scope_ = nullptr;
}

void MixedWalker::Start(const RegisterState& registers,
                        const WalkOptions& options) noexcept {
  if (options.runtime != nullptr &&
      options.runtime->holder() != SampledThreadId())
    return End(WalkEnd::kNotHolder);
  summary_ = scopes_.Summarize();
  is_trusted_ = true;
  if (summary_.simulator != nullptr) {
    if (!is_moving()) simulated_.Start(*summary_.simulator);
    return End(is_moving() ? WalkEnd::kGuestMoving : simulated_.end());
  }
  if (guest_only_ && summary_.outermost_entry == nullptr)
    return End(WalkEnd::kComplete);
  if (guest_only_ && is_moving()) return End(WalkEnd::kGuestMoving);

  next_scope_ = scopes_.Next();
  FindNextExit();
  has_native_ = is_trusted_ = walker_.Start(registers) || ResumeAtExit();
  if (!is_trusted_) next_scope_ = nullptr;
}

void MixedWalker::FindNextExit() {
  do {
    next_exit_ = scopes_.Next(next_exit_);
  } while (next_exit_ != nullptr && next_exit_->return_slot == 0);
}

bool MixedWalker::ResumeAtExit() {
  while (next_exit_ != nullptr && !is_moving()) {
    const ScopeRecord& exit = *next_exit_;
    FindNextExit();
    if (walker_.ResumeAt(exit.return_slot, exit.sp, exit.fp)) return true;
  }
  return false;
}

void MixedWalker::StepNative() {
  has_native_ = walker_.Step();
  const bool reaches_exit =
      next_exit_ != nullptr &&
      (!has_native_ || walker_.frame().sp >= next_exit_->sp);
  if (is_moving()) {
    const bool is_lost_in_guest = !has_native_ &&
                                  walker_.end() > WalkEnd::kGuessed &&
                                  summary_.outermost_entry != nullptr;
    if (reaches_exit || is_lost_in_guest ||
        (has_native_ && IsGuest(walker_.kind())))
      End(WalkEnd::kGuestMoving);
  } else if (reaches_exit) {
    has_native_ = ResumeAtExit();
    if (!has_native_) End(WalkEnd::kBadAddress);
  }
}

// Moves on to the next scope once this one has no more frames.
bool MixedWalker::NextOfScope(const ScopeRecord& scope, StackFrame* frame) {
  // A host's list may be a loop.
  constexpr uintptr_t kMaxInterpreterSteps = 1 << 20;
  const uintptr_t subject = ToAddress(scope.subject);
  if (scope.kind == Kind::kInterpreter && !is_moving() &&
      ++interpreter_steps_ < kMaxInterpreterSteps) {
    const void* bytecode = nullptr;
    if (ToPointer<const InterpreterFrames>(subject)->Next(&interpreter_cursor_,
                                                          &bytecode)) {
      *frame = {FrameKind::kInterpreted, const_cast<void*>(bytecode)};
      return bytecode != nullptr;
    }
  }
  interpreter_cursor_ = 0;
  next_scope_ = scopes_.Next(&scope);
  if (scope.kind == Kind::kEntry || scope.kind == Kind::kExit) {
    *frame = {scope.kind == Kind::kEntry ? FrameKind::kEntry : FrameKind::kExit,
              ToPointer(subject)};
    if (guest_only_ && &scope == summary_.outermost_entry) {
      held_ = {};
      End(walker_.has_guessed() ? WalkEnd::kGuessed : WalkEnd::kComplete);
    }
    return true;
  }
  if (scope.kind != Kind::kInterpretedFrame || is_moving()) return false;
  uintptr_t position[2] = {};
  if (!ScopeReader::CopyFromSubject(scope, position, sizeof position))
    return false;
  *frame = {FrameKind::kInterpreted, ToPointer(position[0] + position[1])};
  return position[0] != 0;
}

bool MixedWalker::NextUnfiltered(StackFrame* frame) {
  if (summary_.simulator != nullptr) {
    const bool found = simulated_.Next(frame);
    if (!is_moving()) end_ = simulated_.end();
    return found;
  }
  if (held_.address == nullptr && has_native_) {
    const Frame& native = walker_.frame();
    held_ = {walker_.kind(), ToPointer(native.address()), ToPointer(native.sp),
             ToPointer(native.fp)};
    held_place_ = walker_.place();
    StepNative();
  }
  // If the Walker is lost, the scopes that are left follow its last frame.
  const auto is_due = [this](const ScopeRecord& scope) {
    return held_.address == nullptr ||
           (has_native_ && scopes_.IsBelow(scope, walker_.frame().sp));
  };
  while (next_scope_ != nullptr && is_due(*next_scope_)) {
    if (NextOfScope(*next_scope_, frame)) return true;
  }
  *frame = std::exchange(held_, {});
  return frame->address != nullptr;
}

bool MixedWalker::Next(StackFrame* frame) noexcept {
  while (NextUnfiltered(frame)) {
    const bool is_called_function =
        wants_called_function_ && frame->kind == FrameKind::kExit;
    if (guest_only_ && !IsGuest(frame->kind) && !is_called_function) {
      if (frame->kind == FrameKind::kEntry) wants_called_function_ = false;
      continue;
    }
    wants_called_function_ = false;
    // The Walker has marked the code that it stepped through.
    if (frame->kind == FrameKind::kInterpreted ||
        summary_.simulator != nullptr) {
      walker_.MarkCodeAt(ToAddress(frame->address));
    }
    return true;
  }
  return false;
}

size_t MixedWalker::Collect(void** frames, FrameKind* kinds, size_t limit,
                            FramePlace* places) noexcept {
  size_t count = 0;
  for (StackFrame frame; Next(&frame);) {
    if (!guest_only_ &&
        (frame.kind == FrameKind::kEntry || frame.kind == FrameKind::kExit))
      continue;
    if (count == limit) {
      End(WalkEnd::kFrameLimit);
      break;
    }
    if (kinds != nullptr) kinds[count] = frame.kind;
    // An interpreted frame has none, and comes before the native one that is
    // held.
    if (places != nullptr)
      places[count] =
          frame.sp != nullptr ? held_place_ : FramePlace{ToAddress(held_.sp)};
    frames[count++] = frame.address;
  }
  return count;
}

}  // namespace tickwalk::internal
