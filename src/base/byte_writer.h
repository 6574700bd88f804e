#ifndef TICKWALK_BASE_BYTE_WRITER_H_
#define TICKWALK_BASE_BYTE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace tickwalk::internal {

// Appends values in this machine's byte order.
class ByteWriter {
 public:
  explicit ByteWriter(std::vector<uint8_t>& bytes) : bytes_(bytes) {}

  size_t size() const { return bytes_.size(); }

  void AppendBytes(const void* data, size_t size) {
    if (size == 0) return;
    bytes_.resize(bytes_.size() + size);
    std::memcpy(&bytes_[bytes_.size() - size], data, size);
  }
  template <typename... T>
  void Append(const T&... values) {
    (AppendBytes(&values, sizeof values), ...);
  }
  void AppendTerminated(std::string_view text) {
    AppendBytes(text.data(), std::min(text.size(), text.find('\0')));
    bytes_.push_back(0);
  }
  void AppendUleb128(uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      bytes_.push_back(static_cast<uint8_t>(value | 0x80));
    bytes_.push_back(static_cast<uint8_t>(value));
  }
  void AppendSleb128(int64_t value) {
    for (; value >= 0x40 || value < -0x40; value >>= 7)
      bytes_.push_back(static_cast<uint8_t>(value | 0x80));
    bytes_.push_back(static_cast<uint8_t>(value & 0x7f));
  }
  void PadTo(size_t alignment) {
    bytes_.resize(AlignUp(bytes_.size(), alignment));
  }
  void Patch(size_t at, uint32_t value) {
    std::memcpy(&bytes_[at], &value, sizeof value);
  }

 private:
  std::vector<uint8_t>& bytes_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_BYTE_WRITER_H_
