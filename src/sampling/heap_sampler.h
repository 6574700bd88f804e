// Nothing here is signal-safe.
#ifndef TICKWALK_SAMPLING_HEAP_SAMPLER_H_
#define TICKWALK_SAMPLING_HEAP_SAMPLER_H_

#include <atomic>

#include "heap/heap_link.h"
#include "sampling/sample_buffer.h"
#include "sampling/sampling_plan.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Null until a profiler or RecordAllocation has needed one. It points to a
// constant.
extern constinit std::atomic<const HeapLink*> current_heap_link;
// Null unless the process has the wrappers' library. It then becomes the
// current link.
const HeapLink* FindHeapWrappers() noexcept;

// While it lives, what the calling thread allocates is tickwalk's own, and is
// not sampled.
class TICKWALK_CORE_PRIVATE HeapIgnored {
 public:
  HeapIgnored() noexcept;
  ~HeapIgnored();
  HeapIgnored(const HeapIgnored&) = delete;
  HeapIgnored& operator=(const HeapIgnored&) = delete;

 private:
  const HeapLink* const link_;
  const bool was_ignored_;
};

// Writes a tracker's samples to a buffer. If that is full, the allocating
// thread waits for the reader. A forked child's copy gets no more calls.
class TICKWALK_CORE_PRIVATE HeapSampler {
 public:
  HeapSampler(const HeapLink& link, const SamplingPlan& plan,
              const SampleBuffer& buffer)
      : link_(link), plan_(plan), buffer_(buffer) {}
  ~HeapSampler() { Stop(); }
  HeapSampler(const HeapSampler&) = delete;
  HeapSampler& operator=(const HeapSampler&) = delete;

  // `sees_malloc` is as the link has told.
  Status Start(bool sees_malloc);
  void Stop() noexcept { link_.unlisten(&listener_); }
  // Stops, and tells the reader that the profile goes on without it.
  void Abandon() noexcept;

 private:
  static bool Allocated(void* self, const HeapBlock& block,
                        uintptr_t caller) noexcept;
  static void Freed(void* self, uint64_t id, uint64_t bytes,
                    bool may_wait) noexcept;
  template <typename Write>
  bool Insist(bool may_wait, Write write);

  const HeapLink& link_;
  const SamplingPlan plan_;
  const SampleBuffer buffer_;
  const HeapListener listener_ = {Allocated, Freed, this};
  std::atomic<bool> is_reader_stuck_{false};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_HEAP_SAMPLER_H_
