// Takes each span that ends to every profiler of the process. All is
// thread-safe, and nothing is signal-safe.
#ifndef TICKWALK_SAMPLING_SPAN_LISTENERS_H_
#define TICKWALK_SAMPLING_SPAN_LISTENERS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/label_text.h"
#include "base/thread_record.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"

namespace tickwalk::internal {

// The agent's function that takes an EndedSpan from a program's own copy of
// tickwalk. Raise the number whenever that struct or SpanLabel changes.
#define TICKWALK_SPAN_FUNCTION tickwalk_end_span_1

struct EndedSpan {
  static constexpr size_t kMaxTraceId = 63;
  static constexpr size_t kMaxOwnText = SpanLabel::kMaxSize + kMaxTraceId + 1;

  size_t size() const { return offsetof(EndedSpan, text) + text_size; }

  int64_t begin_ns;
  int64_t end_ns;
  uint32_t text_size;
  // Its SpanLabel, its terminated trace id, and then its labels.
  char text[kMaxOwnText + sizeof SampleLabels::text];
};

// While it lives, the spans that end in this process are written to a buffer.
// A forked child's copy gets none.
class SpanListener {
 public:
  // Both outlive it. Throws without memory.
  SpanListener(const SamplingPlan& plan, const SampleBuffer& buffer);
  ~SpanListener();  // Waits for the threads that are writing.
  SpanListener(const SpanListener&) = delete;
  SpanListener& operator=(const SpanListener&) = delete;

  static bool IsAnyAlive() {
    return count_.load(std::memory_order_relaxed) != 0;
  }
  // `thread` is the calling one's.
  static void TellAll(ThreadRecord& thread, const EndedSpan& span) noexcept;

 private:
  void Write(ThreadId thread, const EndedSpan& span) const noexcept;

  static constinit inline std::atomic<uint32_t> count_{0};
  const SamplingPlan& plan_;
  const SampleBuffer& buffer_;
  std::atomic<const SpanListener*>& slot_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_SPAN_LISTENERS_H_
