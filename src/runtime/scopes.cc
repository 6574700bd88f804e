#include "tickwalk/scopes.h"

#include <algorithm>
#include <new>

#include "base/cancellation.h"
#include "platform/thread.h"
#include "runtime/agent_link.h"
#include "runtime/own_thread.h"

namespace tickwalk {
namespace internal {
namespace {

// For this thread's own use. A handler finds the record by FindThreadRecord.
constinit thread_local ThreadRecord* own_record = nullptr;

TICKWALK_NOINLINE ThreadRecord* AddOwnRecord() {
  static constinit std::atomic<bool> resets_after_fork{false};
  if (!resets_after_fork.exchange(true))
    CallInForkedChild([] {
      RemoveOtherThreadRecords(CurrentThreadKey(),
                               static_cast<uintptr_t>(CurrentThreadId()));
    });
  LinkWithAgent();
  const auto remove = [] {
    // Not a scoped object, since restoring may unwind from here.
    const int cancellation = DisableCancellation();
    if (own_record != nullptr && own_record->at_exit != nullptr)
      own_record->at_exit(*own_record);
    own_record = nullptr;
    RemoveThreadRecord(CurrentThreadKey());
    RestoreCancellation(cancellation);
  };
  const std::optional<AddressRange> stack = CurrentStackBounds();
  if (stack && CallAtThreadExit(remove))
    own_record = AddThreadRecord(
        CurrentThreadKey(), static_cast<uintptr_t>(CurrentThreadId()), *stack);
  return own_record;
}

TICKWALK_NOINLINE bool Grow(ScopeStack& stack) {
  const uintptr_t capacity = std::max<uintptr_t>(32, 2 * stack.capacity);
  auto* larger = new (std::nothrow) ScopeRecord[capacity];
  if (larger == nullptr) return false;
  ScopeRecord* smaller = stack.records.load(std::memory_order_relaxed);
  std::copy_n(smaller, stack.capacity, larger);
  stack.records.store(larger, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  delete[] smaller;
  stack.capacity = capacity;
  return true;
}

void SetDepth(ScopeStack& stack, uintptr_t depth) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  stack.depth.store(depth, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

ThreadRecord* OwnThreadRecord() noexcept {
  return own_record != nullptr ? own_record : AddOwnRecord();
}

TICKWALK_ALWAYS_INLINE void ScopeStack::Enter(
    Scope* scope, uintptr_t callers_sp, const ScopeRecord& content) noexcept {
  ThreadRecord* thread = OwnThreadRecord();
  scope->stack_ = nullptr;
  if (thread == nullptr) return;
  ScopeStack& stack = thread->scopes;
  // Odd and far from any small number, so that nothing else on a stack is like
  // it.
  scope->token_ =
      (stack.last_token += static_cast<uintptr_t>(0x9e3779b97f4a7c16)) | 1;
  std::atomic_signal_fence(std::memory_order_seq_cst);

  // On a fiber, or under a sanitizer that moves locals, staleness cannot be
  // told.
  const bool is_on_own_stack = thread->stack.Contains(ToAddress(scope));
  uintptr_t depth = stack.depth.load(std::memory_order_relaxed);
  while (is_on_own_stack && depth > 0 &&
         IsStale(stack.records.load(std::memory_order_relaxed)[depth - 1],
                 callers_sp)) {
    SetDepth(stack, --depth);
  }
  if (depth == stack.capacity && !Grow(stack)) return;
  ScopeRecord& record = stack.records.load(std::memory_order_relaxed)[depth];
  record = content;
  record.token = is_on_own_stack ? scope->token_ : 0;
  record.position = is_on_own_stack ? ToAddress(&scope->token_) : callers_sp;
  scope->stack_ = &stack;
  scope->index_ = depth;
  SetDepth(stack, depth + 1);
}

}  // namespace internal

using namespace internal;
using Kind = ScopeRecord::Kind;

namespace {

ScopeRecord Record(Kind kind, VmState state,
                   const volatile void* subject = nullptr) {
  return {kind, state, 0, 0, subject, 0, 0, 0, 0};
}

}  // namespace

void ScopeStack::EnterText(Scope* scope, uintptr_t callers_sp, Kind kind,
                           const char* text, size_t size) noexcept {
  Enter(scope, callers_sp, {kind, VmState::kNone, 0, 0, text, 0, 0, 0, size});
}

Scope::~Scope() {
  if (stack_ != nullptr)
    SetDepth(*stack_,
             std::min(index_, stack_->depth.load(std::memory_order_relaxed)));
}

void Scope::EndInnerScopes() noexcept {
  if (stack_ != nullptr)
    SetDepth(*stack_, std::min(index_ + 1,
                               stack_->depth.load(std::memory_order_relaxed)));
}

TICKWALK_NOINLINE VmStateScope::VmStateScope(VmState state) noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(), Record(Kind::kState, state));
}

TICKWALK_NOINLINE EntryScope::EntryScope() noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    Record(Kind::kEntry, VmState::kGuest));
}

TICKWALK_NOINLINE ExitScope::ExitScope(const void* function) noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    Record(Kind::kExit, VmState::kExternal, function));
}

TICKWALK_NOINLINE ExitScope::ExitScope(const void* function,
                                       void* const* return_slot, const void* sp,
                                       const void* fp) noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    {Kind::kExit, VmState::kExternal, 0, 0, function,
                     ToAddress(return_slot), ToAddress(sp), ToAddress(fp), 0});
}

TICKWALK_NOINLINE ExternalCallbackScope::ExternalCallbackScope(
    const void* callback) noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    Record(Kind::kCallback, VmState::kExternal, callback));
}

TICKWALK_NOINLINE InterpretedFrameScope::InterpretedFrameScope(
    const void* bytecode) noexcept
    : position_{ToAddress(bytecode), 0} {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    Record(Kind::kInterpretedFrame, VmState::kNone, position_));
}

TICKWALK_NOINLINE InterpreterScope::InterpreterScope(
    const InterpreterFrames& frames) noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    Record(Kind::kInterpreter, VmState::kNone, &frames));
}

TICKWALK_NOINLINE ScopedLabel::ScopedLabel(std::string_view key,
                                           std::string_view value) noexcept {
  size_t size = 0;
  for (const auto& [text, limit] :
       {std::pair<std::string_view, size_t>(key, 31), {value, 95}}) {
    size += text.copy(text_ + size, std::min(text.find('\0'), limit));
    text_[size++] = '\0';
  }
  ScopeStack::EnterText(this, TICKWALK_CALLERS_SP(), Kind::kLabel, text_, size);
}

TICKWALK_NOINLINE ScopedLabels::ScopedLabels(
    const SampleLabels& labels) noexcept {
  ScopeStack::EnterText(this, TICKWALK_CALLERS_SP(), Kind::kLabel, labels.text,
                        std::min(labels.size, sizeof labels.text));
}

TICKWALK_NOINLINE SimulatorScope::SimulatorScope(
    const Simulator& simulator) noexcept {
  ScopeStack::Enter(this, TICKWALK_CALLERS_SP(),
                    Record(Kind::kSimulator, VmState::kNone, &simulator));
}

}  // namespace tickwalk
