#include "sampling/record_allocation.h"

#include <atomic>
#include <cerrno>

#include "heap/tracker.h"
#include "sampling/heap_sampler.h"
#include "sampling/linked_runtime.h"
#include "tickwalk/heap.h"

namespace tickwalk {
namespace internal {
namespace {

// The lookup may call the host's allocator, which may call this again.
TICKWALK_NOINLINE void LookForRecordersLink() {
  static constinit std::atomic<bool> has_looked{false};
  if (has_looked.load(std::memory_order_relaxed) || has_looked.exchange(true) ||
      !IsRecorded())
    return;
  const int saved_errno = errno;
  FindHeapWrappers();
  errno = saved_errno;
}

}  // namespace

const HeapLink& ChooseHeapLink() noexcept {
  static constexpr HeapLink kOwnLink = LinkToTracker(nullptr);
  const HeapLink* link = FindHeapWrappers();
  return link != nullptr ||
                 !current_heap_link.compare_exchange_strong(link, &kOwnLink)
             ? *link
             : kOwnLink;
}

void RecordAllocationOf(uintptr_t caller, const void* block,
                        size_t bytes) noexcept {
  if (current_heap_link.load(std::memory_order_relaxed) == nullptr)
    LookForRecordersLink();
  if (const HeapLink* link = current_heap_link.load(std::memory_order_relaxed))
    link->record_allocation(block, bytes, caller);
}

}  // namespace internal

TICKWALK_NOINLINE void RecordAllocation(const void* block,
                                        size_t bytes) noexcept {
  internal::RecordAllocationOf(TICKWALK_RETURN_ADDRESS(), block, bytes);
}

void RecordFree(const void* block) noexcept {
  if (const internal::HeapLink* link =
          internal::current_heap_link.load(std::memory_order_relaxed))
    link->record_free(block);
}

}  // namespace tickwalk
