#include "sampling/span_listeners.h"

#include <cstring>
#include <thread>

#include "platform/fork_local.h"
#include "sampling/record_layout.h"

namespace tickwalk::internal {
namespace {

struct ListenerSlot {
  std::atomic<const SpanListener*> listener{nullptr};
  ListenerSlot* next = nullptr;
};
// A thread sets its `is_ending_span` before it reads a slot, and a listener
// empties its slot before it reads those flags. All four are sequentially
// consistent, so one of the two sees the other. Threads share no word that they
// write.
constinit Immortal<ForkLocal<NodeTable<ListenerSlot, 1>>> listener_slots;

std::atomic<const SpanListener*>& TakeSlot(const SpanListener* listener) {
  ListenerSlot* slot = listener_slots.value.Get().Acquire(
      0, [listener](ListenerSlot& candidate) {
        const SpanListener* none = nullptr;
        return candidate.listener.compare_exchange_strong(none, listener);
      });
  if (slot == nullptr) throw std::bad_alloc();
  return slot->listener;
}

}  // namespace

SpanListener::SpanListener(const SamplingPlan& plan, const SampleBuffer& buffer)
    : plan_(plan), buffer_(buffer), slot_(TakeSlot(this)) {
  count_.fetch_add(1);
}

SpanListener::~SpanListener() {
  count_.fetch_sub(1);
  slot_.store(nullptr);
  WaitForThreadsEndingSpans(CurrentThreadKey(), std::this_thread::yield);
}

void SpanListener::TellAll(ThreadRecord& thread,
                           const EndedSpan& span) noexcept {
  const auto* all = listener_slots.value.Peek();
  if (all == nullptr) return;
  thread.is_ending_span.store(1);
  all->ForEach([&](const ListenerSlot& slot) {
    if (const SpanListener* listener = slot.listener.load())
      listener->Write(thread.id, span);
  });
  thread.is_ending_span.store(0, std::memory_order_release);
}

void SpanListener::Write(ThreadId thread,
                         const EndedSpan& span) const noexcept {
  using namespace record_layout;
  if (buffer_.state() != SampleBuffer::State::kOpen) return;
  const size_t size = sizeof(SpanNote) + span.size();
  const auto fill = [&](std::byte* place) {
    new (place) SpanNote{{RecordHeader::kSpan, plan_.process, plan_.exec},
                         static_cast<uint32_t>(thread)};
    std::memcpy(place + sizeof(SpanNote), &span, span.size());
    return size;
  };
  // Long spans matter most, and are too few to crowd the ticks out.
  constexpr int64_t kLongNanoseconds = 200'000;
  if (buffer_.Write(thread, size, fill, SampleBuffer::Share::kHalf) ||
      (span.end_ns - span.begin_ns > kLongNanoseconds &&
       buffer_.Write(thread, size, fill)))
    return;
  buffer_.lost_spans().Count(span.text + sizeof SpanLabel::kKey +
                             SpanLabel::kIdSize);
}

}  // namespace tickwalk::internal
