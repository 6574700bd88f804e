#include "unwind/scope_reader.h"

namespace tickwalk::internal {

bool ScopeReader::IsLive(const ScopeRecord& record) const {
  // A scope with a token was made on the thread's own stack, which stays
  // mapped. On another stack, sp says nothing about it.
  return !ScopeStack::IsStale(record, thread_->stack.Contains(sp_) ? sp_ : 0);
}

const ScopeRecord* ScopeReader::Next(const ScopeRecord* inner) const noexcept {
  for (const ScopeRecord* record = inner != nullptr ? inner : records_ + depth_;
       record != records_;) {
    if (IsLive(*--record)) return record;
  }
  return nullptr;
}

ScopeReader::Summary ScopeReader::Summarize() const noexcept {
  using Kind = ScopeRecord::Kind;
  Summary summary;
  for (const ScopeRecord* record = Next(); record != nullptr;
       record = Next(record)) {
    void* subject = const_cast<void*>(record->subject);
    if (summary.state == VmState::kNone) summary.state = record->state;
    if (record->kind == Kind::kEntry) summary.outermost_entry = record;
    if (record->kind == Kind::kCallback && summary.callback == nullptr &&
        summary.outermost_entry == nullptr)
      summary.callback = subject;
    if (record->kind == Kind::kSimulator && summary.simulator == nullptr)
      summary.simulator = static_cast<const Simulator*>(subject);
    summary.has_frames |=
        record->kind != Kind::kState && record->kind != Kind::kCallback;
  }
  return summary;
}

}  // namespace tickwalk::internal
