#ifndef TICKWALK_HEAP_LIVE_BLOCKS_H_
#define TICKWALK_HEAP_LIVE_BLOCKS_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/hash.h"
#include "base/heap_block.h"
#include "platform/map_pages.h"

namespace tickwalk::internal {

struct LiveBlock {
  uintptr_t address = 0;  // 0 for none.
  size_t size = 0;
  uint64_t id : 55 = 0;
  uint64_t is_of_arena : 1 =
      0;  // An arena's first block can have the address of the arena itself.
  uint64_t listeners : 8 = 0;  // A bit for each that took it.
};

// The sampled blocks that have not been freed, exactly. Its memory comes
// straight from the system. The caller's lock guards all but MayHold.
class BlockTable {
 public:
  // One load, for every free. A block's count was raised before the allocation
  // returned.
  bool MayHold(uintptr_t address) const {
    return counts_[FilterIndex(address)].load(std::memory_order_relaxed) != 0;
  }

  bool MakeRoom() noexcept {
    return size_ < kMaxLiveBlocks && (2 * size_ < slots_.size() || Grow());
  }
  // False if it is full. It must not have that address already.
  bool Add(const LiveBlock& block) noexcept {
    if (!MakeRoom()) return false;
    Probe(slots_, block.address, block.is_of_arena != 0) = block;
    ++size_;
    Count(block.address, 1);
    return true;
  }

  LiveBlock Take(uintptr_t address, bool is_of_arena) noexcept {
    if (size_ == 0) return {};
    LiveBlock* gap = &Probe(slots_, address, is_of_arena);
    const LiveBlock taken = *gap;
    if (taken.address == 0) return {};
    // Later blocks of the same run move up, so that no search stops short of
    // them.
    const size_t mask = slots_.size() - 1;
    for (size_t empty = static_cast<size_t>(gap - slots_.data()),
                next = (empty + 1) & mask;
         slots_[next].address != 0; next = (next + 1) & mask) {
      if (((next - HomeOf(slots_[next].address)) & mask) <
          ((next - empty) & mask))
        continue;
      slots_[empty] = slots_[next];
      gap = &slots_[empty = next];
    }
    *gap = {};
    --size_;
    Count(address, -1);
    return taken;
  }

  // Without `is_whole` another thread may have been in the middle of a change,
  // as at a fork.
  void Clear(bool is_whole) noexcept {
    if (slots_.empty()) return;
    if (is_whole) UnmapPages(slots_.data(), slots_.size_bytes());
    slots_ = {};
    size_ = 0;
    for (std::atomic<uint8_t>& count : counts_) {
      if (count.load(std::memory_order_relaxed) != 0)
        count.store(0, std::memory_order_relaxed);
    }
  }

 private:
  static constexpr size_t kFilterBits = 17;

  // Neighbours share a cache line, as they do in the allocator.
  static size_t FilterIndex(uintptr_t address) {
    return (address >> 4) & ((size_t{1} << kFilterBits) - 1);
  }
  static size_t HomeOf(uintptr_t address) {
    return static_cast<size_t>(MixHash(0, address));
  }
  static LiveBlock& Probe(std::span<LiveBlock> slots, uintptr_t address,
                          bool is_of_arena) {
    for (size_t index = HomeOf(address);; ++index) {
      LiveBlock& slot = slots[index & (slots.size() - 1)];
      if (slot.address == 0 ||
          (slot.address == address && (slot.is_of_arena != 0) == is_of_arena))
        return slot;
    }
  }

  // A count that has reached its top stays there.
  void Count(uintptr_t address, int change) {
    std::atomic<uint8_t>& count = counts_[FilterIndex(address)];
    if (const uint8_t old = count.load(std::memory_order_relaxed);
        old != UINT8_MAX)
      count.store(static_cast<uint8_t>(old + change),
                  std::memory_order_relaxed);
  }

  bool Grow() noexcept {
    const size_t count = std::max<size_t>(512, 2 * slots_.size());
    auto* memory = static_cast<LiveBlock*>(MapPages(count * sizeof(LiveBlock)));
    if (memory == nullptr) return false;
    const std::span<LiveBlock> larger(memory, count);
    for (const LiveBlock& block : slots_) {
      if (block.address != 0)
        Probe(larger, block.address, block.is_of_arena != 0) = block;
    }
    if (!slots_.empty()) UnmapPages(slots_.data(), slots_.size_bytes());
    slots_ = larger;
    return true;
  }

  std::span<LiveBlock> slots_;
  size_t size_ = 0;
  std::atomic<uint8_t> counts_[size_t{1} << kFilterBits] = {};
};

// The same for mappings, of which any part can be unmapped. They are kept in
// order, and do not overlap.
class MappingTable {
 public:
  bool empty() const { return size_.load(std::memory_order_relaxed) == 0; }

  // It leaves room for each to be cut in two.
  bool MakeRoom() noexcept {
    if (pieces_ == nullptr)
      pieces_ =
          static_cast<LiveBlock*>(MapPages(kCapacity * sizeof(LiveBlock)));
    return pieces_ != nullptr && size_ < kCapacity / 2;
  }
  bool Add(const LiveBlock& mapping) noexcept {
    if (!MakeRoom()) return false;
    Insert(FirstEndingAfter(mapping.address), mapping);
    return true;
  }

  // Takes the first part of the range that belongs to a mapping with an id
  // below `before`.
  LiveBlock TakePart(uintptr_t begin, uintptr_t end, uint64_t before) noexcept {
    LiveBlock* const last = pieces_ + size_;
    LiveBlock* piece = FirstEndingAfter(begin);
    while (piece != last && piece->address < end && piece->id >= before)
      ++piece;
    if (piece == last || piece->address >= end) return {};
    LiveBlock head = *piece, taken = *piece, tail = *piece;
    // With no room for two ends, all of it counts as gone.
    if (size_ < kCapacity) {
      taken.address = std::max(begin, piece->address);
      taken.size = std::min(end, piece->address + piece->size) - taken.address;
    }
    head.size = taken.address - head.address;
    tail.address = taken.address + taken.size;
    tail.size -= head.size + taken.size;
    std::copy(piece + 1, last, piece);
    --size_;
    if (tail.size != 0) Insert(piece, tail);
    if (head.size != 0) Insert(piece, head);
    return taken;
  }

  void Clear() { size_ = 0; }

 private:
  static constexpr size_t kCapacity = 1 << 16;

  LiveBlock* FirstEndingAfter(uintptr_t address) {
    return std::partition_point(pieces_, pieces_ + size_,
                                [address](const LiveBlock& piece) {
                                  return piece.address + piece.size <= address;
                                });
  }
  void Insert(LiveBlock* place, const LiveBlock& piece) {
    std::copy_backward(place, pieces_ + size_, pieces_ + size_ + 1);
    *place = piece;
    ++size_;
  }

  LiveBlock* pieces_ = nullptr;
  std::atomic<size_t> size_{0};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_HEAP_LIVE_BLOCKS_H_
