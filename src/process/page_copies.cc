#include "process/page_copies.h"

#include <algorithm>

#include "process/proc_files.h"

namespace tickwalk::internal {

void PageCopies::StartLook(ThreadId thread, const MemoryReader& read) {
  read_ = &read;
  bytes_.resize(kMaxPages * kMinPageSize);
  taken_.reserve(kMaxPages);
  std::vector<uintptr_t> used;
  for (const Slot* slot : taken_) {
    if (slot->is_used) used.push_back(slot->address);
  }
  std::ranges::sort(used);
  std::vector<uintptr_t> likely;
  std::ranges::set_intersection(used, used_before_, std::back_inserter(likely));
  used_before_ = std::move(used);

  Clear();
  const size_t count =
      thread != 0 ? ReadPages(thread, likely, bytes_.data()) : 0;
  for (const uintptr_t address : std::span(likely).first(count)) Add(address);
}

void PageCopies::Clear() noexcept {
  for (Slot* slot : taken_) *slot = {};
  taken_.clear();
}

PageCopies::Slot& PageCopies::SlotOf(uintptr_t address) noexcept {
  for (uintptr_t at = address / kMinPageSize;; ++at) {
    Slot& slot = slots_[at % slots_.size()];
    if (slot.address == 0 || slot.address == address) return slot;
  }
}

PageCopies::Slot& PageCopies::Add(uintptr_t address) noexcept {
  Slot& slot = SlotOf(address);
  slot = {address, &bytes_[taken_.size() * kMinPageSize]};
  return *taken_.emplace_back(&slot);
}

bool PageCopies::CopyAcrossPages(uintptr_t from, char* to,
                                 size_t size) noexcept {
  for (size_t done = 0; done < size;) {
    const size_t offset = (from + done) % kMinPageSize;
    const uintptr_t address = from + done - offset;
    if (address == 0) return false;
    Slot* slot = &SlotOf(address);
    if (slot->address == 0) {
      if (taken_.size() == kMaxPages) Clear();
      char* const room = &bytes_[taken_.size() * kMinPageSize];
      slot = &Add(address);
      if ((*read_)(address, room, kMinPageSize) != kMinPageSize)
        slot->bytes = nullptr;
    }
    if (slot->bytes == nullptr) return false;
    slot->is_used = true;
    const size_t count = std::min(size - done, kMinPageSize - offset);
    std::copy_n(slot->bytes + offset, count, to + done);
    done += count;
  }
  return true;
}

}  // namespace tickwalk::internal
