#include "guests/node/line_cache.h"

#include <algorithm>

#include "base/hash.h"

namespace tickwalk::internal {
namespace {

constexpr uint64_t kCountMask = (1 << 24) - 1;
constexpr uint32_t kStride = 8192;

uint64_t HashOf(uint64_t script, uint32_t position) {
  return MixHash(MixHash(0, script), position);
}

uint32_t CountLineFeeds(std::span<const char> bytes, uint32_t width) {
  if (width == 1) return static_cast<uint32_t>(std::ranges::count(bytes, '\n'));
  uint32_t count = 0;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2)
    count += bytes[i] == '\n' && bytes[i + 1] == 0 ? 1 : 0;
  return count;
}

}  // namespace

std::optional<uint32_t> LineCache::Find(uint64_t script,
                                        uint32_t position) const {
  if (position == 0) return 0;
  const uint64_t hash = HashOf(script, position);
  const uint64_t entry =
      entries_[hash % std::size(entries_)].load(std::memory_order_relaxed);
  return (entry ^ hash) <= kCountMask
             ? std::optional(static_cast<uint32_t>(entry & kCountMask))
             : std::nullopt;
}

void LineCache::Insert(uint64_t script, uint32_t position, uint32_t lines) {
  const uint64_t hash = HashOf(script, position);
  if (lines <= kCountMask)
    entries_[hash % std::size(entries_)].store((hash & ~kCountMask) | lines,
                                               std::memory_order_relaxed);
}

std::optional<uint32_t> LineCache::CountLines(
    uint64_t script, GuestReader reader, V8Characters source, uint32_t position,
    std::span<char> scratch) noexcept {
  // About a millisecond's work. A later tick goes on from where this one stops.
  constexpr uint32_t kMaxCounted = 1 << 20;
  if (position > source.count) return std::nullopt;
  std::optional<uint32_t> lines = Find(script, position);
  if (lines) return lines;
  uint32_t at = position / kStride * kStride;
  while (!(lines = Find(script, at))) at -= kStride;
  const auto room = static_cast<uint32_t>(scratch.size() / source.width);
  for (const uint32_t start = at; at < position;) {
    const uint32_t count =
        std::min({room, position - at, kStride - at % kStride});
    const std::span<char> bytes = scratch.first(size_t{count} * source.width);
    if (count == 0 || at - start >= kMaxCounted ||
        !reader.Copy(source.address + size_t{at} * source.width, bytes.data(),
                     bytes.size()))
      return std::nullopt;
    *lines += CountLineFeeds(bytes, source.width);
    at += count;
    if (at % kStride == 0 || at == position) Insert(script, at, *lines);
  }
  return lines;
}

}  // namespace tickwalk::internal
