// Reading a guest's process, which may be this one. Signal-safe.
#ifndef TICKWALK_GUESTS_GUEST_MEMORY_H_
#define TICKWALK_GUESTS_GUEST_MEMORY_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/address.h"

namespace tickwalk::internal {

class GuestMemory {
 public:
  // Copies all of `size` bytes or returns false. Any address is safe.
  virtual bool Copy(uintptr_t from, void* to, size_t size) noexcept = 0;
  // The same, but perhaps faster, for what the sampled thread keeps alive.
  virtual bool CopyHeld(uintptr_t from, void* to, size_t size) noexcept {
    return Copy(from, to, size);
  }
  // Only for what the caller has proved to be mapped for good.
  virtual bool CopyPermanent(uintptr_t from, void* to, size_t size) noexcept {
    return Copy(from, to, size);
  }
  // 0 if it cannot be read.
  uintptr_t ReadWord(uintptr_t from) noexcept {
    uintptr_t word = 0;
    return Copy(from, &word, sizeof word) ? word : 0;
  }

 protected:
  ~GuestMemory() = default;
};

// One of those three ways to copy, for numbers.
class GuestReader {
 public:
  enum class Access : uint8_t { kAny, kHeld, kPermanent };

  GuestReader(GuestMemory& memory, Access access)
      : memory_(&memory), access_(access) {}
  GuestReader With(Access access) const { return {*memory_, access}; }

  bool Copy(uintptr_t from, void* to, size_t size) const noexcept {
    return access_ == Access::kAny    ? memory_->Copy(from, to, size)
           : access_ == Access::kHeld ? memory_->CopyHeld(from, to, size)
                                      : memory_->CopyPermanent(from, to, size);
  }
  // 0 if it cannot be read.
  template <typename T = uintptr_t>
  T Read(uintptr_t from) const noexcept {
    T value = {};
    return Copy(from, &value, sizeof value) ? value : T{};
  }

 private:
  GuestMemory* memory_;
  Access access_;
};

// Tables of offsets are for builds whose pointers and longs have 64 bits.
inline constexpr bool kIsLp64 = sizeof(long) == 8;

// The first bytes of one of a runtime's structures.
template <size_t kSize>
struct GuestRecord {
  template <typename T = uintptr_t>
  T At(size_t offset) const {
    T value;
    std::memcpy(&value, bytes + offset, sizeof value);
    return value;
  }

  char bytes[kSize];
};

// The bytes of a range, in turn. Past its end, or a gap, they are all 0.
class GuestBytes {
 public:
  GuestBytes(GuestReader reader, AddressRange range)
      : reader_(reader), rest_(range) {}

  bool AtEnd() { return used_ == count_ && !Refill(); }
  uint8_t Next() { return AtEnd() ? 0 : window_[used_++]; }

 private:
  // It stops at a page's end, since a range may be longer than what is there.
  bool Refill() {
    if (rest_.empty()) return false;
    const size_t count = std::min({sizeof window_, rest_.size(),
                                   kMinPageSize - rest_.begin % kMinPageSize});
    if (!reader_.Copy(rest_.begin, window_, count)) return false;
    rest_.begin += count;
    used_ = 0;
    count_ = count;
    return true;
  }

  GuestReader reader_;
  AddressRange rest_;
  size_t used_ = 0;
  size_t count_ = 0;
  uint8_t window_[128] = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GUEST_MEMORY_H_
