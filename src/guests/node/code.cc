#include "guests/node/code.h"

#include <algorithm>
#include <cstring>

namespace tickwalk::internal {
namespace {

// Seven bits a byte, lowest first.
uint64_t ReadNumber(GuestBytes& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = bytes.Next();
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return number;
}

// Both fields count from 1. The lowest bit marks a line of V8's own C++.
V8Position Unpack(uint64_t bits) {
  const auto field = [bits](int shift, int width) {
    const auto value =
        static_cast<uint32_t>(bits >> shift) & ((1U << width) - 1);
    return value != 0 ? std::optional(value - 1) : std::nullopt;
  };
  return {(bits & 1) == 0 ? field(1, 30) : std::nullopt, field(31, 16)};
}

// A header starts with its map, and then in newer versions points to its Code.
// Instructions can look like that too, so each address is read with care.
V8Object CodeOfHeader(const V8Heap& heap, uintptr_t header, const char* bytes) {
  constexpr uintptr_t kCodeInstructions = 32;
  const V8Layout& layout = heap.layout();
  uintptr_t words[2];
  std::memcpy(words, bytes, sizeof words);
  const auto may_be_reference = [](uintptr_t word) {
    return word % kWordSize == 1 && word > UINT16_MAX && word >> 47 == 0;
  };
  if (!std::ranges::all_of(words, may_be_reference)) return {};
  const V8Heap careful(layout, heap.reader().With(GuestReader::Access::kAny));
  if (layout.version == 102) {
    const V8Object code = careful.Load(header + 1);
    return code.type == layout.type.code ? code : V8Object();
  }
  if (careful.reader().Read(words[1] - 1 + kCodeInstructions) != header + 1)
    return {};
  return heap.Load(words[1]);
}

}  // namespace

// An entry is two changes: of the offset, with flags in its lowest bits, and of
// the position, with its sign there.
V8Position FindPosition(const V8Heap& heap, V8Object table,
                        uintptr_t offset) noexcept {
  const int flag_bits = heap.layout().version >= 146 ? 2 : 1;
  GuestBytes bytes(heap.reader(), heap.Bytes(table));
  uint64_t at = 0;
  uint64_t position = 0;
  while (!bytes.AtEnd() && (at += ReadNumber(bytes) >> flag_bits) <= offset) {
    const uint64_t change = ReadNumber(bytes);
    position += (change >> 1) ^ (0 - (change & 1));
  }
  return Unpack(position);
}

V8Code::V8Code(const V8Heap& heap, V8Object code, uintptr_t start)
    : heap_(&heap),
      code_(code),
      deopt_data_(heap.Field(code, heap.layout().code_deopt_data)),
      start_(start) {
  constexpr uintptr_t kWrapped = 8;
  if (is_baseline()) return;
  V8Object shared = heap.Element(deopt_data_, heap.layout().deopt_shared);
  if (shared.type != heap.layout().type.shared)
    shared = heap.Field(shared, kWrapped);
  if (shared.type == heap.layout().type.shared) shared_ = shared;
}

// Such code has its bytecode in place of the deoptimisation data.
bool V8Code::is_baseline() const {
  return deopt_data_.type == heap_->layout().type.bytecode;
}

std::optional<V8Code> V8Code::Around(const V8Heap& heap, GuestReader page,
                                     uintptr_t pc,
                                     std::span<char> scratch) noexcept {
  constexpr uintptr_t kPageSize = 256 << 10;
  constexpr uintptr_t kAlignment = 32;  // Of a first instruction.
  const uintptr_t header_size = heap.layout().instructions_header_size;
  const uintptr_t page_start = AlignDown(pc, kPageSize);
  uintptr_t header = AlignDown(pc, kAlignment) - header_size;
  // Most functions are short, so the first copy is too.
  for (uintptr_t size = 512; header >= page_start && header < pc;
       size = std::min(2 * size, kMinPageSize)) {
    const uintptr_t end = header + 2 * kWordSize;
    const uintptr_t begin = std::max(end - std::min(size, scratch.size()),
                                     AlignDown(header, kMinPageSize));
    if (begin > header || !page.Copy(begin, scratch.data(), end - begin)) break;
    for (; header >= begin && header < pc; header -= kAlignment) {
      if (const V8Object code =
              CodeOfHeader(heap, header, &scratch[header - begin]))
        return V8Code(heap, code, header + header_size);
    }
  }
  return std::nullopt;
}

// The list of inlined functions gives the position of each one's call, and its
// index among the literals. That is -1 for the code's own function.
bool V8Code::WriteFrames(uintptr_t pc, FunctionWriter& out) const noexcept {
  struct Call {
    uint64_t position;
    int32_t literal;
  };
  const V8Heap& heap = *heap_;
  const V8Layout& layout = heap.layout();
  V8Position position =
      FindPosition(heap, heap.Field(code_, layout.code_positions), pc - start_);
  while (position.inlined) {
    const AddressRange calls =
        heap.Bytes(heap.Element(deopt_data_, layout.deopt_inlining));
    const uintptr_t at = calls.begin + *position.inlined * sizeof(Call);
    if (!calls.Contains(at, sizeof(Call))) return false;
    const auto call = heap.reader().Read<Call>(at);
    const V8Object function =
        call.literal < 0
            ? shared_
            : heap.Element(heap.Element(deopt_data_, layout.deopt_literals),
                           static_cast<uintptr_t>(call.literal));
    if (!out.Write(function, position.in_source)) return false;
    position = Unpack(call.position);
  }
  return out.Write(shared_, position.in_source);
}

}  // namespace tickwalk::internal
