#include "guests/node/lines.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

uint32_t CountLineFeeds(std::span<const char> bytes, uint32_t width) {
  if (width == 1) return static_cast<uint32_t>(std::ranges::count(bytes, '\n'));
  uint32_t count = 0;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2)
    count += bytes[i] == '\n' && bytes[i + 1] == 0 ? 1 : 0;
  return count;
}

// It remembers each answer, and a count for every few kilobytes on the way.
std::optional<uint32_t> CountLinesBefore(const V8Heap& heap, V8Object script,
                                         uint32_t position,
                                         std::span<char> scratch) {
  constexpr uint32_t kStride = 4096;
  // About a millisecond's work. A later tick goes on from where this one stops.
  constexpr uint32_t kMaxCounted = 1 << 20;
  const uint64_t identity =
      heap.IdentityOf(heap.Word(script, V8Layout::kScriptId));
  const auto key = [identity](uint32_t at) {
    return AnswerCache::Key(AnswerCache::Question::kLinesBefore, identity, at);
  };
  const auto find = [&](uint32_t at) {
    return at != 0 ? heap.answers().Find(key(at)) : 0;
  };
  std::optional<uint32_t> lines = find(position);
  if (lines) return lines;
  const std::optional<V8Characters> source =
      heap.Characters(heap.Field(script, V8Layout::kScriptSource));
  if (!source || position > source->count) return std::nullopt;
  uint32_t at = position / kStride * kStride;
  while (!(lines = find(at))) at -= kStride;
  const auto room = static_cast<uint32_t>(scratch.size() / source->width);
  for (const uint32_t start = at; at < position;) {
    const uint32_t count =
        std::min({room, position - at, kStride - at % kStride});
    const std::span<char> bytes = scratch.first(size_t{count} * source->width);
    if (count == 0 || at - start >= kMaxCounted ||
        !heap.reader().Copy(source->address + size_t{at} * source->width,
                            bytes.data(), bytes.size()))
      return std::nullopt;
    *lines += CountLineFeeds(bytes, source->width);
    at += count;
    if (at % kStride == 0 || at == position)
      heap.answers().Insert(key(at), *lines);
  }
  return lines;
}

}  // namespace

uint32_t FindLine(const V8Heap& heap, V8Object script, uint32_t position,
                  std::span<char> scratch) noexcept {
  const std::optional<uint32_t> lines =
      script ? CountLinesBefore(heap, script, position, scratch) : std::nullopt;
  const int64_t first =
      V8Heap::ToInteger(heap.Word(script, V8Layout::kScriptLineOffset));
  return lines ? static_cast<uint32_t>(std::max<int64_t>(*lines + first + 1, 0))
               : 0;
}

}  // namespace tickwalk::internal
