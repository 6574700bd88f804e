#ifndef TICKWALK_GUESTS_NODE_LINES_H_
#define TICKWALK_GUESTS_NODE_LINES_H_

#include <cstdint>
#include <span>

#include "guests/node/heap.h"

namespace tickwalk::internal {

// The line of a position in a script's source, or 0. V8 keeps no table of lines
// unless asked to, so this counts them. Signal-safe.
uint32_t FindLine(const V8Heap& heap, V8Object script, uint32_t position,
                  std::span<char> scratch) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_LINES_H_
