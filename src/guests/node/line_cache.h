#ifndef TICKWALK_GUESTS_NODE_LINE_CACHE_H_
#define TICKWALK_GUESTS_NODE_LINE_CACHE_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "guests/node/heap.h"

namespace tickwalk::internal {

// V8 gives positions in a script's source, and keeps no table of its lines
// unless asked to. So this counts them, and remembers each answer and a count
// for every few kilobytes. Signal-safe and thread-safe.
class LineCache {
 public:
  // How many lines end before `position`. `script` tells the source from all
  // others.
  std::optional<uint32_t> CountLines(uint64_t script, GuestReader reader,
                                     V8Characters source, uint32_t position,
                                     std::span<char> scratch) noexcept;

 private:
  std::optional<uint32_t> Find(uint64_t script, uint32_t position) const;
  void Insert(uint64_t script, uint32_t position, uint32_t lines);

  // The high bits of a hash, and the count. One word cannot be torn, so no
  // order is needed.
  std::atomic<uint64_t> entries_[8192] = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_LINE_CACHE_H_
