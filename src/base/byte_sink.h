#ifndef TICKWALK_BASE_BYTE_SINK_H_
#define TICKWALK_BASE_BYTE_SINK_H_

#include <functional>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// Takes a file's content in pieces, so that a large one is never in memory.
using ByteSink = std::function<void(std::string_view piece)>;
// Gives all of the content to a sink. It may throw.
using ByteSource = std::function<void(const ByteSink&)>;

// Hands `pending` on and empties it, once that is worth a call.
inline void PassOnIfLarge(std::string& pending, const ByteSink& sink) {
  constexpr size_t kPieceSize = 256 << 10;
  if (pending.size() < kPieceSize) return;
  sink(pending);
  pending.clear();
}

}  // namespace tickwalk::internal

#endif  // TICKWALK_BASE_BYTE_SINK_H_
