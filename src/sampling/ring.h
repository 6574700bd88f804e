// A queue of records from one writer to one reader, in memory that the caller
// supplies and that holds no pointers, so two processes may share it.
//
//   [ header | record | record | ...  free ...  | record | padding ]
//
// A record is an 8-byte size and its content, and never wraps: padding, marked
// by size 0, fills the end instead. `written` and `read` count bytes for ever.
// The writer alone stores `written`, after the record (release); the reader
// alone stores `read`, after it is done with the record (release). Neither ever
// waits. When the ring is full the writer counts the loss, and the reader
// collects that.
#ifndef TICKWALK_SAMPLING_RING_H_
#define TICKWALK_SAMPLING_RING_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/address.h"

namespace tickwalk::internal {

class Ring {
 public:
  static constexpr size_t kHeaderSize = 128;
  static constexpr size_t kAlignment = 8;

  // `memory` is aligned, starts as zeros, and is kHeaderSize plus a power of
  // two in size.
  explicit Ring(std::span<std::byte> memory)
      : header_(reinterpret_cast<Header*>(memory.data())),
        data_(memory.data() + kHeaderSize),
        capacity_(static_cast<uint32_t>(memory.size() - kHeaderSize)) {}

  // The writer's side; signal-safe. Null if there is no room for `size` bytes.
  std::byte* Reserve(size_t size) {
    const uint32_t written = header_->written.load(std::memory_order_relaxed);
    const uint32_t used =
        written - header_->read.load(std::memory_order_acquire);
    const uint32_t to_end = capacity_ - Offset(written);
    const uint32_t padding = Footprint(size) > to_end ? to_end : 0;
    if (size > capacity_ ||
        uint64_t{used} + padding + Footprint(size) > capacity_)
      return nullptr;
    if (padding != 0) StoreSize(written, 0);
    reserved_at_ = written + padding;
    return data_ + Offset(reserved_at_) + kAlignment;
  }
  // Publishes the first `size` bytes of what was reserved. Not 0.
  void Commit(size_t size) {
    StoreSize(reserved_at_, size);
    header_->written.store(reserved_at_ + Footprint(size),
                           std::memory_order_release);
    // The reader's CPU had these lines last.
    TICKWALK_PREFETCH(data_ + Offset(reserved_at_ + Footprint(size) + 128));
  }
  void CountLoss(uint32_t microseconds) {
    header_->lost_microseconds.fetch_add(microseconds,
                                         std::memory_order_relaxed);
    header_->lost_records.fetch_add(1, std::memory_order_release);
  }

  // The reader's side. Calls `visit` with each record's bytes.
  template <typename Visitor>
  void Drain(Visitor&& visit) {
    const uint32_t written = header_->written.load(std::memory_order_acquire);
    uint32_t read = header_->read.load(std::memory_order_relaxed);
    if (written - read > capacity_ || read % kAlignment != 0)  // Overwritten.
      return header_->read.store(written, std::memory_order_release);
    while (read != written) {
      const uint32_t to_end = capacity_ - Offset(read);
      uint64_t size = 0;
      std::memcpy(&size, data_ + Offset(read), sizeof size);
      const bool is_record = size != 0 && size <= to_end - kAlignment;
      const uint32_t footprint =
          is_record ? Footprint(static_cast<size_t>(size)) : to_end;
      if (is_record)
        visit(std::span<const std::byte>(data_ + Offset(read) + kAlignment,
                                         static_cast<size_t>(size)));
      read = footprint <= written - read ? read + footprint : written;
      header_->read.store(read, std::memory_order_release);
    }
  }

  struct Loss {
    uint32_t records;
    uint32_t microseconds;
  };
  Loss TakeLoss() {
    const uint32_t records =
        header_->lost_records.exchange(0, std::memory_order_acquire);
    return {records, records != 0 ? header_->lost_microseconds.exchange(
                                        0, std::memory_order_relaxed)
                                  : 0};
  }

 private:
  struct Header {
    std::atomic<uint32_t> written{0};
    std::atomic<uint32_t> lost_records{0};
    std::atomic<uint32_t> lost_microseconds{0};
    std::byte own_cache_line[64];
    std::atomic<uint32_t> read{0};
  };
  static_assert(sizeof(Header) <= kHeaderSize &&
                std::atomic<uint32_t>::is_always_lock_free);

  static uint32_t Footprint(size_t size) {
    return static_cast<uint32_t>(kAlignment + AlignUp(size, kAlignment));
  }
  uint32_t Offset(uint32_t position) const {
    return position & (capacity_ - 1);
  }
  void StoreSize(uint32_t position, uint64_t size) {
    std::memcpy(data_ + Offset(position), &size, sizeof size);
  }

  Header* header_;
  std::byte* data_;
  uint32_t capacity_;
  uint32_t reserved_at_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_RING_H_
