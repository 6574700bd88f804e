#ifndef TICKWALK_SAMPLING_LOST_SPANS_H_
#define TICKWALK_SAMPLING_LOST_SPANS_H_

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/hash.h"

namespace tickwalk::internal {

// Counts the spans that found a buffer full, by a hash of their name. It starts
// as zeros, and processes may share it. Thread-safe.
class alignas(8) LostSpans {
 public:
  // Never 0.
  static uint32_t HashOf(std::string_view name) {
    return static_cast<uint32_t>(HashBytes(
               0, reinterpret_cast<const uint8_t*>(name.data()), name.size())) |
           1;
  }

  void Count(std::string_view name) {
    const uint32_t hash = HashOf(name);
    size_t index = 0;
    for (; index < kNames; ++index) {
      uint32_t known = slots_[index].hash.load(std::memory_order_relaxed);
      if ((known == 0 &&
           slots_[index].hash.compare_exchange_strong(known, hash)) ||
          known == hash)
        break;
    }
    slots_[index].count.fetch_add(1);
    if (has_any_.load() == 0) has_any_.store(1);
  }

  // Passes on each hash with its count since the last call. The hash 0 stands
  // for the names that had no slot.
  template <typename Visit>
  void Take(Visit visit) {
    if (has_any_.load(std::memory_order_relaxed) == 0) return;
    has_any_.store(0);
    for (Slot& slot : slots_) {
      if (const uint32_t count = slot.count.exchange(0))
        visit(slot.hash.load(), count);
    }
  }

 private:
  static constexpr size_t kNames = 62;
  struct Slot {
    std::atomic<uint32_t> hash;
    std::atomic<uint32_t> count;
  };

  Slot slots_[kNames + 1];
  std::atomic<uint32_t> has_any_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_LOST_SPANS_H_
