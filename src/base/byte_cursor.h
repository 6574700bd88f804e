#ifndef TICKWALK_BASE_BYTE_CURSOR_H_
#define TICKWALK_BASE_BYTE_CURSOR_H_

#include <cstdint>
#include <optional>

#include "base/memory_view.h"

namespace tickwalk::internal {

// Reads values one after another. A read past the end gives zero and clears
// ok() for good, so a parser may check once, at its end. Signal-safe.
class ByteCursor {
 public:
  ByteCursor(MemoryView& memory, AddressRange range)
      : memory_(&memory),
        position_(range.begin),
        end_(range.end),
        ok_(range.begin <= range.end) {}

  bool ok() const { return ok_; }
  bool AtEnd() const { return !ok_ || position_ == end_; }
  uintptr_t position() const { return position_; }
  AddressRange rest() const { return {position_, end_}; }
  void Fail() { ok_ = false; }

  // Returns the range that it passed over.
  AddressRange Skip(uint64_t size) {
    const uintptr_t begin = position_;
    if (size > end_ - position_) ok_ = false;
    if (ok_) position_ += static_cast<uintptr_t>(size);
    return {begin, position_};
  }

  template <typename T>
  T Read() {
    const uintptr_t address = Skip(sizeof(T)).begin;
    if (ok_) [[likely]] {
      if (const std::optional<T> value = memory_->Read<T>(address))
        return *value;
    }
    ok_ = false;
    return T{};
  }

  uint64_t ReadUleb128() { return ReadLeb128(false); }
  int64_t ReadSleb128() { return static_cast<int64_t>(ReadLeb128(true)); }

 private:
  uint64_t ReadLeb128(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = Read<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) == 0) {
        const bool negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
        return negative ? value | (UINT64_MAX << (shift + 7)) : value;
      }
    }
    ok_ = false;
    return 0;
  }

  MemoryView* memory_;
  uintptr_t position_;
  uintptr_t end_;
  bool ok_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_BYTE_CURSOR_H_
