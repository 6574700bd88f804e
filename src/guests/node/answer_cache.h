#ifndef TICKWALK_GUESTS_NODE_ANSWER_CACHE_H_
#define TICKWALK_GUESTS_NODE_ANSWER_CACHE_H_

#include <atomic>
#include <cstdint>
#include <iterator>
#include <optional>

#include "base/hash.h"

namespace tickwalk::internal {

// Remembers small numbers that took a long search to find. Signal-safe and
// thread-safe.
class AnswerCache {
 public:
  enum class Question : uint8_t {
    kLinesBefore,
    kDistanceToHeader,
    kCoversAddress,
    kIsHeaderMap,
    kPositionInSource,
    kInlinedFunction,
  };
  struct Key {
    Key(Question question, uint64_t subject, uint64_t detail = 0)
        : hash(MixHash(
              MixHash(MixHash(1, static_cast<uint64_t>(question)), subject),
              detail)) {}
    uint64_t hash;
  };

  std::optional<uint32_t> Find(Key key) const {
    const uint64_t entry = entries_[key.hash % std::size(entries_)].load(
        std::memory_order_relaxed);
    return (entry ^ key.hash) <= kLargest
               ? std::optional(static_cast<uint32_t>(entry & kLargest))
               : std::nullopt;
  }
  void Insert(Key key, uint64_t answer) {
    if (answer <= kLargest)
      entries_[key.hash % std::size(entries_)].store(
          (key.hash & ~kLargest) | answer, std::memory_order_relaxed);
  }

 private:
  static constexpr uint64_t kLargest = (1 << 24) - 1;

  // The hash's high 40 bits, and the answer. One word cannot be torn, so no
  // order is needed.
  std::atomic<uint64_t> entries_[32768] = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_ANSWER_CACHE_H_
