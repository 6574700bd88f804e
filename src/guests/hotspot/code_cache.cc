#include "guests/hotspot/code_cache.h"

#include <algorithm>

namespace tickwalk::internal {

bool CodeCache::IsInterpreter(uintptr_t pc) const noexcept {
  const uintptr_t queue = reader_.Read(layout_.interpreter);
  return queue != 0 &&
         pc - reader_.Read(queue + layout_.stub_queue.buffer) <
             reader_.Read<uint32_t>(queue + layout_.stub_queue.limit);
}

// The list of heaps is complete before any code is made, and is never freed.
std::optional<CodeBlob> CodeCache::Find(uintptr_t address) const noexcept {
  constexpr uint32_t kMaxHeaps = 8;
  if (!range().Contains(address) || reader_.Read(layout_.call_stub_return) == 0)
    return std::nullopt;
  const uintptr_t list = reader_.Read(layout_.heaps);
  const uintptr_t heaps = reader_.Read(list + layout_.array.data);
  const auto count = reader_.Read<uint32_t>(list + layout_.array.length);
  for (uint32_t i = 0; i < std::min(count, kMaxHeaps); ++i) {
    const uintptr_t heap = reader_.Read(heaps + i * kWordSize);
    const AddressRange committed = {reader_.Read(heap + layout_.heap.low),
                                    reader_.Read(heap + layout_.heap.high)};
    if (committed.Contains(address))
      return FindInHeap(heap, committed, address);
  }
  return std::nullopt;
}

// A heap has a map with one byte for each of its segments. That byte says how
// many segments to go back, on the way to the first of its block.
std::optional<CodeBlob> CodeCache::FindInHeap(uintptr_t heap,
                                              AddressRange committed,
                                              uintptr_t address) const {
  constexpr uint8_t kFree = 0xff;
  const AddressRange map = {reader_.Read(heap + layout_.heap.map_low),
                            reader_.Read(heap + layout_.heap.map_high)};
  const uint32_t shift =
      reader_.Read<uint32_t>(heap + layout_.heap.segment_shift) % 32;
  uintptr_t segment = (address - committed.begin) >> shift;
  if (segment >= map.size()) return std::nullopt;
  while (const auto back = reader_.Read<uint8_t>(map.begin + segment)) {
    if (back == kFree || back > segment) return std::nullopt;
    segment -= back;
  }
  const uintptr_t block = committed.begin + (segment << shift);
  const uintptr_t at = block + layout_.heap.block_size;
  // A method's header is the largest of those that are read.
  if (!committed.Contains(at, layout_.nmethod.header_size) ||
      reader_.Read<uint8_t>(block + layout_.heap.is_used) == 0)
    return std::nullopt;

  const auto& field = layout_.blob;
  CodeBlob blob = {.address = at, .code = {}};
  blob.code = {layout_.has_split_blobs()
                   ? at + reader_.Read<uint32_t>(at + field.code)
                   : reader_.Read(at + field.code),
               at + reader_.Read<uint32_t>(at + field.size)};
  if (blob.code.begin < at || blob.code.end > committed.end ||
      !blob.code.Contains(address))
    return std::nullopt;
  if (const auto words = reader_.Read<int32_t>(at + field.frame_size);
      words > 0)
    blob.frame_size = static_cast<uintptr_t>(words) * kWordSize;
  // These two have 16 or 32 bits, by version, and 16 are enough.
  if (const auto end = reader_.Read<int16_t>(at + field.frame_complete);
      end >= 0)
    blob.prologue_end = Displace(blob.code.begin, end);
  blob.is_method = reader_.Read<uint16_t>(at + field.header_size) ==
                   layout_.nmethod.header_size;
  return blob;
}

bool CodeCache::IsDeoptHandler(const CodeBlob& blob,
                               uintptr_t pc) const noexcept {
  return blob.is_method &&
         std::ranges::any_of(
             layout_.nmethod.deopt_handlers, [&](uintptr_t field) {
               const uintptr_t at = blob.address + field;
               return pc ==
                      (layout_.has_split_blobs()
                           ? Displace(blob.address, reader_.Read<int32_t>(at))
                           : reader_.Read(at));
             });
}

std::string_view CodeCache::NameOf(const CodeBlob& blob,
                                   std::span<char> room) const noexcept {
  const uintptr_t name = reader_.Read(blob.address + layout_.blob.name);
  GuestBytes bytes(reader_.With(GuestReader::Access::kAny),
                   {name, name + room.size()});
  size_t size = 0;
  while (const uint8_t byte = bytes.Next())
    room[size++] = static_cast<char>(byte);
  return {room.data(), size};
}

size_t CodeCache::CopyCode(const CodeBlob& blob, uintptr_t address,
                           std::span<uint8_t> room) const noexcept {
  if (address < blob.address || address > blob.code.end) return 0;
  const size_t size = std::min(room.size(), blob.code.end - address);
  return reader_.Copy(address, room.data(), size) ? size : 0;
}

}  // namespace tickwalk::internal
