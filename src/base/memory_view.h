#ifndef TICKWALK_BASE_MEMORY_VIEW_H_
#define TICKWALK_BASE_MEMORY_VIEW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "base/address.h"

namespace tickwalk::internal {

// Bounds-checked access to code or tables: in place where they are known to
// stay mapped, else through a small window that a fault-free copy fills.
// Signal-safe.
class MemoryView {
 public:
  // Copies all of `size` bytes or returns false. Never faults.
  using CopyFunction = bool (*)(uintptr_t from, void* to, size_t size) noexcept;
  static constexpr size_t kMaxFetch = 32;

  // `bytes` holds the content of `range`.
  MemoryView(AddressRange range, const void* bytes)
      : range_(range),
        window_(range),
        bytes_(static_cast<const uint8_t*>(bytes)) {}
  MemoryView(AddressRange range, CopyFunction copy)
      : range_(range), copy_(copy) {}
  MemoryView(const MemoryView&) = delete;
  MemoryView& operator=(const MemoryView&) = delete;

  AddressRange range() const { return range_; }

  // The content of `part`, if all of it can be read without copying.
  const uint8_t* InPlace(AddressRange part) const {
    const bool is_inside =
        part.begin <= part.end && range_.Contains(part.begin, part.size());
    return copy_ == nullptr && is_inside ? bytes_ + (part.begin - range_.begin)
                                         : nullptr;
  }

  // Null if the bytes cannot be read. They are valid until the next call.
  const uint8_t* Fetch(uintptr_t address, size_t size) {
    if (!window_.Contains(address, size) && !MoveWindow(address, size))
        [[unlikely]] {
      return nullptr;
    }
    return bytes_ + (address - window_.begin);
  }

  template <typename T>
  std::optional<T> Read(uintptr_t address) {
    const uint8_t* bytes = Fetch(address, sizeof(T));
    if (bytes == nullptr) return std::nullopt;
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  // Compares by hand: sanitizers intercept memcmp.
  template <size_t kSize>
  bool Holds(uintptr_t address, const uint8_t (&pattern)[kSize]) {
    const uint8_t* bytes = Fetch(address, kSize);
    for (size_t i = 0; bytes != nullptr && i < kSize; ++i) {
      if (bytes[i] != pattern[i]) return false;
    }
    return bytes != nullptr;
  }

 private:
  static constexpr size_t kWindowSize = 112;

  // Also copies some bytes on either side, but only from the same pages.
  TICKWALK_NOINLINE bool MoveWindow(uintptr_t address, size_t size) {
    if (copy_ == nullptr || size > kMaxFetch || !range_.Contains(address, size))
      return false;
    const uintptr_t last = address + size - 1;
    const uintptr_t begin =
        address - std::min({uintptr_t{kMaxFetch}, address % kMinPageSize,
                            address - range_.begin});
    const uintptr_t length =
        std::min({uintptr_t{kWindowSize}, range_.end - begin,
                  (last | (kMinPageSize - 1)) - begin + 1});
    const bool copied = copy_(begin, buffer_, length);
    window_ = {begin, copied ? begin + length : begin};
    bytes_ = buffer_;
    return copied;
  }

  AddressRange range_;
  AddressRange window_;
  const uint8_t* bytes_ = nullptr;
  CopyFunction copy_ = nullptr;
  uint8_t buffer_[kWindowSize];
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_MEMORY_VIEW_H_
