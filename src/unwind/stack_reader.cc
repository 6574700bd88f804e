#include "unwind/stack_reader.h"

#include <algorithm>

#include "base/stack_registry.h"
#include "platform/memory.h"

namespace tickwalk::internal {

void StackReader::Enter(uintptr_t sp) noexcept {
  if (is_copy_) return;
  is_threads_own_ = thread_ != nullptr && thread_->stack.Contains(sp);
  if (is_threads_own_) {
    is_known_ = true;
    bounds_ = thread_->stack;
    proved_ = {thread_->mapped_from.load(std::memory_order_relaxed),
               bounds_.end};
    // If the walk itself runs on this stack, all above it is in use.
    const uintptr_t here = ToAddress(this);
    if (here < proved_.begin && bounds_.Contains(here)) NoteMappedFrom(here);
    return;
  }
  proved_ = FindRegisteredStack(sp);
  if (proved_.empty()) proved_ = QueryStackRegion(sp);
  is_known_ = !proved_.empty();
  bounds_ = is_known_ ? proved_ : kAllAddresses;
}

void StackReader::NoteMappedFrom(uintptr_t address) {
  proved_.begin = std::max(AlignDown(address, kMinPageSize), bounds_.begin);
  thread_->mapped_from.store(proved_.begin, std::memory_order_relaxed);
}

bool StackReader::Prove(uintptr_t address) noexcept {
  if (!bounds_.Contains(address, kWordSize)) return false;
  if (is_copy_) {
    const CopiedStack part =
        rest_ != nullptr ? rest_->Around(address) : CopiedStack();
    if (!part.range.Contains(address, kWordSize)) return false;
    proved_ = part.range;
    to_copy_ = ToAddress(part.bytes) - part.range.begin;
    return true;
  }
  if (!IsReadable(address)) return false;
  if (is_threads_own_) {
    // Extend the part that is known to be mapped, so that later walks need not
    // ask.
    constexpr int kMaxProbes = 16;
    for (int i = 0; i < kMaxProbes && proved_.begin > address &&
                    IsReadable(proved_.begin - 1);
         ++i) {
      NoteMappedFrom(proved_.begin - 1);
    }
    return true;
  }
  const uintptr_t page = AlignDown(address, kMinPageSize);
  if (page != proved_.end) proved_.begin = page;
  proved_.end = page + kMinPageSize;
  return true;
}

}  // namespace tickwalk::internal
