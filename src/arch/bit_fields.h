// Fields of fixed-width instructions. Signal-safe.
#ifndef TICKWALK_ARCH_BIT_FIELDS_H_
#define TICKWALK_ARCH_BIT_FIELDS_H_

#include <cstdint>

namespace tickwalk::internal {

// Bits `high` down to `low`, both included.
constexpr uint32_t Bits(uint32_t word, unsigned high, unsigned low) {
  return (word >> low) & ((2U << (high - low)) - 1);
}

constexpr bool Bit(uint32_t word, unsigned index) {
  return Bits(word, index, index) != 0;
}

constexpr int64_t SignExtend(uint32_t value, unsigned width) {
  return static_cast<int32_t>(value << (32 - width)) >> (32 - width);
}

constexpr bool Matches(uint32_t word, uint32_t mask, uint32_t pattern) {
  return (word & mask) == pattern;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_ARCH_BIT_FIELDS_H_
