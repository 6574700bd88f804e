#include "unwind/scope_reader.h"

#include <algorithm>

#include "platform/memory.h"
#include "runtime/own_thread.h"

namespace tickwalk::internal {

inline bool ScopeReader::IsLive(const ScopeRecord& record) const {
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

bool ScopeReader::CopyFromSubject(const ScopeRecord& record, void* to,
                                  size_t size) noexcept {
  const uintptr_t from = ToAddress(record.subject);
  // Off the thread's own stack, nothing has shown that the object is still
  // there.
  if (record.token == 0) return CopyWithoutFault(from, to, size);
  CopyForeign(from, to, size);
  return true;
}

void ScopeReader::CopyLabels(SampleLabels* labels,
                             bool with_spans) const noexcept {
  for (const ScopeRecord* record = records_ + depth_; record != records_;) {
    --record;
    const bool is_wanted =
        record->kind == ScopeRecord::Kind::kLabel ||
        (with_spans && record->kind == ScopeRecord::Kind::kSpan);
    if (!is_wanted || !IsLive(*record)) continue;
    char* text = labels->text + labels->size;
    const size_t size = std::min<size_t>(record->label_size,
                                         sizeof labels->text - labels->size);
    if (!CopyFromSubject(*record, text, size)) continue;
    // Keep only those labels whose key and value have both fitted.
    size_t whole = size == record->label_size ? size : 0;
    for (size_t i = 0, ends = 0; i < size && size < record->label_size; ++i) {
      if (text[i] == '\0' && ++ends % 2 == 0) whole = i + 1;
    }
    labels->size += whole;
  }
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
        record->kind != Kind::kState && record->kind != Kind::kCallback &&
        record->kind != Kind::kLabel && record->kind != Kind::kSpan;
  }
  return summary;
}

}  // namespace tickwalk::internal

TICKWALK_NOINLINE tickwalk::SampleLabels tickwalk::CaptureLabels() noexcept {
  using namespace internal;
  SampleLabels labels = {};
  ScopeReader(OwnThreadRecord(), TICKWALK_CALLERS_SP()).CopyLabels(&labels);
  MarkInitialized(&labels, sizeof labels);
  return labels;
}
