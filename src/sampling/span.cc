#include "tickwalk/span.h"

#include <atomic>
#include <cstring>
#include <utility>

#include "arch/native.h"
#include "platform/dynamic_library.h"
#include "platform/memory.h"
#include "runtime/own_thread.h"
#include "sampling/linked_runtime.h"
#include "sampling/span_listeners.h"
#include "unwind/scope_reader.h"

namespace tickwalk::internal {
namespace {

using AgentFunction = void (*)(const EndedSpan*);
// The first span looks for the agent.
enum class Agent : uint32_t { kAbsent, kNotLookedFor, kPresent };
constinit std::atomic<Agent> agent{Agent::kNotLookedFor};
constinit std::atomic<AgentFunction> tell_agent{nullptr};

TICKWALK_NOINLINE bool LookForAgent() {
  if (IsRecorded())
    tell_agent.store(reinterpret_cast<AgentFunction>(
        FindLibrarySymbol(nullptr, TICKWALK_NAME_OF(TICKWALK_SPAN_FUNCTION))));
  const bool is_present = tell_agent.load() != nullptr;
  agent.store(is_present ? Agent::kPresent : Agent::kAbsent);
  return is_present;
}

TICKWALK_ALWAYS_INLINE bool IsProfiled() {
  const Agent known = agent.load(std::memory_order_relaxed);
  return known == Agent::kPresent ||
         (known == Agent::kNotLookedFor && LookForAgent()) ||
         SpanListener::IsAnyAlive();
}

TICKWALK_ALWAYS_INLINE int64_t Now(ThreadRecord& thread) {
  return thread.span_clock.Now(Cpu::ReadCounter(), [] {
    return Nanos(Clock::now().time_since_epoch()).count();
  });
}

// Writes a new span's label and then its trace id, and returns their size.
TICKWALK_ALWAYS_INLINE size_t WriteOwnText(ThreadRecord& thread, int64_t now,
                                           std::string_view name,
                                           std::string_view trace_id,
                                           char* text, size_t* label_size) {
  const uint64_t hash =
      MixHash(MixHash(MixHash(0, thread.id), ++thread.spans_begun),
              static_cast<uint64_t>(now));
  size_t size = *label_size =
      SpanLabel{std::max<SpanId>(hash >> (64 - SpanLabel::kIdBits), 1), name}
          .Write(text);
  if (!trace_id.empty())
    size += trace_id.copy(
        text + size, std::min(trace_id.find('\0'), EndedSpan::kMaxTraceId));
  text[size] = '\0';
  return size + 1;
}

// A copy of a known size takes no call.
TICKWALK_ALWAYS_INLINE void EndSpan(ThreadRecord& thread, int64_t begin_ns,
                                    const char* own_text, size_t own_size,
                                    std::string_view labels) {
  EndedSpan span;
  span.begin_ns = begin_ns;
  span.end_ns = Now(thread);
  std::memcpy(span.text, own_text, EndedSpan::kMaxOwnText);
  span.text_size = static_cast<uint32_t>(
      own_size + labels.copy(span.text + own_size, labels.size()));
  SpanListener::TellAll(thread, span);
  if (const AgentFunction tell = tell_agent.load(std::memory_order_relaxed))
    tell(&span);
}

TICKWALK_ALWAYS_INLINE std::string_view ReadLabels(ThreadRecord& thread,
                                                   uintptr_t sp,
                                                   SampleLabels* labels) {
  ScopeReader(&thread, sp).CopyLabels(labels, /*with_spans=*/false);
  MarkInitialized(labels->text, labels->size);
  return {labels->text, labels->size};
}

}  // namespace

}  // namespace tickwalk::internal

namespace tickwalk {

using namespace internal;

TICKWALK_NOINLINE Span::Span(std::string_view name,
                             std::string_view trace_id) noexcept {
  ThreadRecord* thread = IsProfiled() ? OwnThreadRecord() : nullptr;
  if (thread == nullptr) return;
  begin_ns_ = Now(*thread);
  static_assert(sizeof own_text_ >= EndedSpan::kMaxOwnText);
  own_size_ =
      WriteOwnText(*thread, begin_ns_, name, trace_id, own_text_, &size_);
  std::memcpy(text_, own_text_, size_);
  SampleLabels labels;
  ForEachLabel(ReadLabels(*thread, TICKWALK_CALLERS_SP(), &labels),
               [this](std::string_view key, std::string_view value) {
                 // It may outlive the span in which it begins, so it is no part
                 // of that one.
                 if (key == SpanLabel::kKey ||
                     key.size() + value.size() + 2 > kTextSize - size_)
                   return;
                 for (const std::string_view part : {key, value}) {
                   size_ += part.copy(text_ + size_, part.size());
                   text_[size_++] = '\0';
                 }
               });
}

Span::Span(Span&& other) noexcept { *this = std::move(other); }

Span& Span::operator=(Span&& other) noexcept {
  if (this == &other) return *this;
  End();
  begin_ns_ = std::exchange(other.begin_ns_, 0);
  if (begin_ns_ == 0) return *this;
  size_ = other.size_;
  std::memcpy(text_, other.text_, size_);
  own_size_ = other.own_size_;
  std::memcpy(own_text_, other.own_text_, own_size_);
  return *this;
}

void Span::End() noexcept {
  const int64_t begin_ns = std::exchange(begin_ns_, 0);
  ThreadRecord* thread = begin_ns != 0 ? OwnThreadRecord() : nullptr;
  if (thread == nullptr) return;
  std::string_view labels(text_, size_);
  TakeTerminated(labels);  // The first is its own.
  TakeTerminated(labels);
  EndSpan(*thread, begin_ns, own_text_, own_size_, labels);
}

TICKWALK_NOINLINE ScopedSpan::ScopedSpan(std::string_view name,
                                         std::string_view trace_id) noexcept {
  ScopeStack::Skip(this);
  ThreadRecord* thread = IsProfiled() ? OwnThreadRecord() : nullptr;
  if (thread == nullptr) return;
  begin_ns_ = Now(*thread);
  size_t label_size = 0;
  size_ = WriteOwnText(*thread, begin_ns_, name, trace_id, text_, &label_size);
  ScopeStack::EnterText(this, TICKWALK_CALLERS_SP(), ScopeRecord::Kind::kSpan,
                        text_, label_size);
}

TICKWALK_NOINLINE ScopedSpan::ScopedSpan(const Span& span) noexcept {
  ScopeStack::Skip(this);
  if (span.begin_ns_ == 0) return;
  std::memcpy(text_, span.text_, span.size_);
  ScopeStack::EnterText(this, TICKWALK_CALLERS_SP(), ScopeRecord::Kind::kLabel,
                        text_, span.size_);
}

TICKWALK_NOINLINE ScopedSpan::~ScopedSpan() {
  ThreadRecord* thread = begin_ns_ != 0 ? OwnThreadRecord() : nullptr;
  if (thread == nullptr) return;
  SampleLabels labels;
  EndSpan(*thread, begin_ns_, text_, size_,
          ReadLabels(*thread, TICKWALK_CALLERS_SP(), &labels));
}

}  // namespace tickwalk
