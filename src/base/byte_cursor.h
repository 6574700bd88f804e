#ifndef TICKWALK_BASE_BYTE_CURSOR_H_
#define TICKWALK_BASE_BYTE_CURSOR_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/memory_view.h"

namespace tickwalk::internal {

// The part of `bytes` that lies within the range.
inline std::string_view Slice(std::string_view bytes, uint64_t offset,
                              uint64_t size = UINT64_MAX) {
  if (offset >= bytes.size()) return {};
  return bytes.substr(static_cast<size_t>(offset),
                      static_cast<size_t>(std::min<uint64_t>(size, SIZE_MAX)));
}

// The structure at `offset`, or zeros if it does not fit.
template <typename T>
T StructAt(std::string_view bytes, uint64_t offset) {
  T value = {};
  if (const std::string_view part = Slice(bytes, offset, sizeof value);
      part.size() == sizeof value)
    std::memcpy(&value, part.data(), sizeof value);
  return value;
}

// Reads values one after another. A read past the end gives zero and clears
// ok() for good, so a parser may check once, at its end. Signal-safe.
class ByteCursor {
 public:
  ByteCursor(MemoryView& memory, AddressRange range)
      : memory_(&memory),
        position_(range.begin),
        end_(range.end),
        ok_(range.begin <= range.end) {
    if (const uint8_t* bytes = memory.InPlace(range)) {
      bias_ = ToAddress(bytes) - range.begin;
      in_place_end_ = range.end;
    }
  }

  // Reads `bytes` in place from `offset` on. Positions are then offsets.
  explicit ByteCursor(std::string_view bytes, uint64_t offset = 0)
      : position_(
            static_cast<uintptr_t>(std::min<uint64_t>(offset, bytes.size()))),
        end_(bytes.size()),
        bias_(ToAddress(bytes.data())),
        in_place_end_(end_),
        ok_(offset <= bytes.size()) {}

  bool ok() const { return ok_; }
  bool AtEnd() const { return !ok_ || position_ == end_; }
  uintptr_t position() const { return position_; }
  AddressRange rest() const { return {position_, end_}; }
  void Fail() {
    ok_ = false;
    in_place_end_ = 0;
  }

  // Returns the range that it passed over.
  AddressRange Skip(uint64_t size) {
    const uintptr_t begin = position_;
    if (size > end_ - position_) Fail();
    if (ok_) position_ += static_cast<uintptr_t>(size);
    return {begin, position_};
  }

  template <typename T>
  T Read() {
    static_assert(sizeof(T) <= sizeof kZeros);
    const uint8_t* bytes = nullptr;
    if (position_ < in_place_end_ && sizeof(T) <= in_place_end_ - position_)
        [[likely]] {
      bytes = ToPointer<const uint8_t>(position_ + bias_);
      position_ += sizeof(T);
    } else {
      bytes = FetchOrFail(sizeof(T));
    }
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  // An unsigned number of 1, 2, 3, 4 or 8 bytes.
  uint64_t ReadNumber(size_t size) {
    if (size == 8) return Read<uint64_t>();
    if (size == 4) return Read<uint32_t>();
    if (size == 1) return Read<uint8_t>();
    const uint32_t low = Read<uint16_t>();
    return size == 2 ? low : low | uint32_t{Read<uint8_t>()} << 16;
  }

  // Text that ends in a zero byte. Only for a cursor that reads in place.
  std::string_view ReadTerminated() {
    const std::string_view rest(ToPointer<const char>(position_ + bias_),
                                in_place_end_ != 0 ? end_ - position_ : 0);
    const std::string_view text = rest.substr(0, rest.find('\0'));
    Skip(text.size() + 1);
    return ok_ ? text : std::string_view();
  }

  uint64_t ReadUleb128() {
    const auto first = Read<uint8_t>();
    return first < 0x80 ? first : FinishLeb128(first, false);
  }
  int64_t ReadSleb128() {
    return static_cast<int64_t>(FinishLeb128(Read<uint8_t>(), true));
  }

 private:
  static constexpr uint8_t kZeros[8] = {};

  // Not inlined: at a tick this code is out of the CPU's cache, so small is
  // fast.
  TICKWALK_NOINLINE const uint8_t* FetchOrFail(size_t size) {
    const uintptr_t address = Skip(size).begin;
    if (const uint8_t* bytes =
            ok_ && memory_ != nullptr ? memory_->Fetch(address, size) : nullptr)
      return bytes;
    Fail();
    return kZeros;
  }

  TICKWALK_NOINLINE uint64_t FinishLeb128(uint8_t byte, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7, byte = Read<uint8_t>()) {
      value |= uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) == 0) {
        const bool negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
        return negative ? value | (UINT64_MAX << (shift + 7)) : value;
      }
    }
    Fail();
    return 0;
  }

  MemoryView* memory_ = nullptr;
  uintptr_t position_;
  uintptr_t end_;
  uintptr_t bias_ = 0;          // Add this to an address to find its byte.
  uintptr_t in_place_end_ = 0;  // `end_` while the bytes can be read directly.
  bool ok_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_BYTE_CURSOR_H_
