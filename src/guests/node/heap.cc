#include "guests/node/heap.h"

#include <algorithm>

namespace tickwalk::internal {
namespace {

// The bits of a string's type.
constexpr uintptr_t kFormMask = 7;
constexpr uintptr_t kSequential = 0;
constexpr uintptr_t kJoined = 1;
constexpr uintptr_t kExternal = 2;
constexpr uintptr_t kSlice = 3;
constexpr uintptr_t kIsOneByte = 8;
constexpr uintptr_t kHidesItsData = 16;

constexpr uintptr_t kStringLength = 12;
// The characters, the string that is referred to, or the first of two.
constexpr uintptr_t kStringFirst = 16;
// The second of two, a slice's offset, or the address of external characters.
constexpr uintptr_t kStringSecond = 24;

}  // namespace

// A reference has its lowest bit set, and a weak one the next too. An object
// that has been moved has its new address, with neither, in place of its map.
V8Object V8Heap::Load(uintptr_t value) const noexcept {
  uintptr_t address = value & ~uintptr_t{3};
  if (IsInteger(value) || address == 0 || address % kWordSize != 0) return {};
  uintptr_t map = reader_.Read(address);
  // One that is pinned leads to itself, and has lost its type for the moment.
  if (map == address) return {address};
  if (map != 0 && IsInteger(map)) {
    address = map;
    map = reader_.Read(address);
  }
  if (map % kWordSize != 1) return {};
  return {address, reader_.Read<uint16_t>(map - 1 + V8Layout::kMapType)};
}

uint32_t V8Heap::CountOf(V8Object array) const {
  return static_cast<uint32_t>(ToInteger(Word(array, V8Layout::kArrayLength)));
}

V8Object V8Heap::Element(V8Object array, uintptr_t index) const noexcept {
  return index < CountOf(array)
             ? Field(array, V8Layout::kArrayData + index * kWordSize)
             : V8Object();
}

AddressRange V8Heap::Bytes(V8Object array) const noexcept {
  if (array.type != layout_.type.byte_array &&
      array.type != layout_.type.trusted_byte_array)
    return {};
  const uintptr_t begin = array.address + V8Layout::kArrayData;
  return {begin, begin + CountOf(array)};
}

uint32_t V8Heap::LengthOf(V8Object string) const noexcept {
  return string.is_string()
             ? reader_.Read<uint32_t>(string.address + kStringLength)
             : 0;
}

std::optional<V8Characters> V8Heap::Characters(V8Object string) const noexcept {
  constexpr int kMaxHops = 4;
  const uint32_t count = LengthOf(string);
  uintptr_t skipped = 0;
  for (int hop = 0; hop < kMaxHops && string.is_string(); ++hop) {
    const uintptr_t form = string.type & kFormMask;
    const uint32_t width = (string.type & kIsOneByte) != 0 ? 1 : 2;
    if (form == kSequential)
      return {{string.address + kStringFirst + skipped * width, count, width}};
    if (form == kExternal) {
      if ((string.type & kHidesItsData) != 0) break;
      return {{Word(string, kStringSecond) + skipped * width, count, width}};
    }
    if (form == kJoined && LengthOf(Field(string, kStringSecond)) != 0) break;
    if (form == kSlice)
      skipped += static_cast<uint32_t>(ToInteger(Word(string, kStringSecond)));
    string = Field(string, kStringFirst);
  }
  return std::nullopt;
}

void V8Heap::WriteString(V8Object string,
                         GuestFrameWriter& out) const noexcept {
  int pieces_left =
      24;  // This limit also bounds the recursion, and so the use of the stack.
  WritePieces(string, &pieces_left, out);
}

void V8Heap::WritePieces(V8Object string, int* pieces_left,
                         GuestFrameWriter& out) const {
  if (const std::optional<V8Characters> characters = Characters(string))
    return WriteCharacters(*characters, out);
  if (!string.is_string() || (string.type & kFormMask) != kJoined ||
      --*pieces_left < 0)
    return out.AddUtf8("?");
  WritePieces(Field(string, kStringFirst), pieces_left, out);
  WritePieces(Field(string, kStringSecond), pieces_left, out);
}

// They are Latin-1 or UTF-16.
TICKWALK_NOINLINE void V8Heap::WriteCharacters(V8Characters characters,
                                               GuestFrameWriter& out) const {
  const size_t count =
      std::min<size_t>(characters.count, GuestFrameWriter::kMaxText);
  GuestBytes bytes(reader_, {characters.address,
                             characters.address + count * characters.width});
  const auto next = [&] {
    const char32_t low = bytes.Next();
    return characters.width == 1 ? low : low | char32_t{bytes.Next()} << 8;
  };
  while (!bytes.AtEnd()) {
    char32_t character = next();
    if (character >> 10 == 0xd800 >> 10)
      character = 0x10000 + ((character & 0x3ff) << 10 | (next() & 0x3ff));
    out.AddCharacter(character);
  }
}

}  // namespace tickwalk::internal
