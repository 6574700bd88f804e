#ifndef TICKWALK_BASE_HASH_H_
#define TICKWALK_BASE_HASH_H_

#include <cstddef>
#include <cstdint>

namespace tickwalk::internal {

// Folds `value` into `hash`, spreading it over all bits. Signal-safe.
constexpr uint64_t MixHash(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

constexpr uint64_t HashBytes(uint64_t hash, const uint8_t* bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) hash = MixHash(hash + 1, bytes[i]);
  return hash;
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_HASH_H_
