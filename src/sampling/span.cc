#include "tickwalk/span.h"

#include <atomic>
#include <cstring>
#include <utility>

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

int64_t Now() { return Nanos(Clock::now().time_since_epoch()).count(); }

// Writes a new span's label, and returns its size.
size_t WriteLabel(ThreadRecord& thread, int64_t now, std::string_view name,
                  char* text) {
  const uint64_t hash =
      MixHash(MixHash(MixHash(0, thread.id), ++thread.spans_begun),
              static_cast<uint64_t>(now));
  return SpanLabel{
      std::max<SpanId>(MixHash(hash, 0) >> (64 - SpanLabel::kIdBits), 1), name}
      .Write(text);
}

void WriteTraceId(std::string_view trace_id, char* text) {
  constexpr size_t kMaxSize = 63;
  text[trace_id.empty() ? 0 : trace_id.copy(text, kMaxSize)] = '\0';
}

size_t SizeOfLabel(const char* label) {
  return sizeof SpanLabel::kKey + std::strlen(label + sizeof SpanLabel::kKey) +
         1;
}

void EndSpan(ThreadRecord& thread, int64_t begin_ns, std::string_view label,
             const char* trace_id, std::string_view labels) {
  EndedSpan span;
  span.begin_ns = begin_ns;
  span.end_ns = Now();
  char* end = span.text + label.copy(span.text, label.size());
  do *end++ = *trace_id;
  while (*trace_id++ != '\0');
  end += labels.copy(end, labels.size());
  span.text_size = static_cast<uint32_t>(end - span.text);
  SpanListener::TellAll(thread, span);
  if (const AgentFunction tell = tell_agent.load(std::memory_order_relaxed))
    tell(&span);
}

std::string_view ReadLabels(ThreadRecord& thread, uintptr_t sp,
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
  begin_ns_ = Now();
  size_ = WriteLabel(*thread, begin_ns_, name, text_);
  WriteTraceId(trace_id, trace_id_);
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
  WriteTraceId(other.trace_id_, trace_id_);
  return *this;
}

void Span::End() noexcept {
  const int64_t begin_ns = std::exchange(begin_ns_, 0);
  ThreadRecord* thread = begin_ns != 0 ? OwnThreadRecord() : nullptr;
  if (thread == nullptr) return;
  const std::string_view text(text_, size_);
  const size_t size = SizeOfLabel(text_);
  EndSpan(*thread, begin_ns, text.substr(0, size), trace_id_,
          text.substr(size));
}

// Its text is its label, and further on its trace id.
TICKWALK_NOINLINE ScopedSpan::ScopedSpan(std::string_view name,
                                         std::string_view trace_id) noexcept {
  ScopeStack::Skip(this);
  ThreadRecord* thread = IsProfiled() ? OwnThreadRecord() : nullptr;
  if (thread == nullptr) return;
  begin_ns_ = Now();
  WriteTraceId(trace_id, text_ + SpanLabel::kMaxSize);
  ScopeStack::EnterText(this, TICKWALK_CALLERS_SP(), ScopeRecord::Kind::kSpan,
                        text_, WriteLabel(*thread, begin_ns_, name, text_));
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
  EndSpan(*thread, begin_ns_, {text_, SizeOfLabel(text_)},
          text_ + SpanLabel::kMaxSize,
          ReadLabels(*thread, TICKWALK_CALLERS_SP(), &labels));
}

}  // namespace tickwalk
