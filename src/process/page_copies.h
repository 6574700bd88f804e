#ifndef TICKWALK_PROCESS_PAGE_COPIES_H_
#define TICKWALK_PROCESS_PAGE_COPIES_H_

#include <array>
#include <cstring>
#include <vector>

#include "base/address.h"
#include "base/memory_reader.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// Copies of another process's pages, for one look at one of its threads. A
// guest is read a few bytes at a time, and the thread waits for all of it. A
// system call costs more than a page does, so the pages that the last two looks
// both needed are fetched at once. Nothing is kept from one look to the next.
class PageCopies {
 public:
  // `read` outlives the look. With a `thread` of 0, nothing is fetched ahead.
  void StartLook(ThreadId thread, const MemoryReader& read);
  // Copies all of `size` bytes, or returns false. A look makes thousands of
  // calls, most of them for a word of a page that it has already used.
  bool Copy(uintptr_t from, void* to, size_t size) noexcept {
    const size_t offset = from % kMinPageSize;
    const Slot& slot = slots_[from / kMinPageSize % slots_.size()];
    if (slot.address != from - offset || !slot.is_used ||
        size > kMinPageSize - offset)
      return CopyAcrossPages(from, static_cast<char*>(to), size);
    size == kWordSize ? std::memcpy(to, slot.bytes + offset, kWordSize)
                      : std::memcpy(to, slot.bytes + offset, size);
    return true;
  }

 private:
  static constexpr size_t kMaxPages = 256;
  struct Slot {
    uintptr_t address = 0;        // 0 if the slot is free.
    const char* bytes = nullptr;  // Null if the page cannot be read.
    bool is_used = false;         // Only one that can be read is ever used.
  };

  bool CopyAcrossPages(uintptr_t from, char* to, size_t size) noexcept;
  Slot& SlotOf(uintptr_t address) noexcept;
  Slot& Add(uintptr_t address) noexcept;
  void Clear() noexcept;

  const MemoryReader* read_ = nullptr;
  // A hash table, at most half full. Its size is a prime, since runtimes align
  // their memory to large powers of two.
  std::array<Slot, 521> slots_ = {};
  std::vector<Slot*> taken_;
  std::vector<char> bytes_;             // Of those, in the same order.
  std::vector<uintptr_t> used_before_;  // By the look before the last. Sorted.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_PAGE_COPIES_H_
