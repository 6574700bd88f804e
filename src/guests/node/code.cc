#include "guests/node/code.h"

#include <algorithm>
#include <cstring>

namespace tickwalk::internal {
namespace {

using Key = AnswerCache::Key;
using Question = AnswerCache::Question;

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

std::optional<uint32_t> FromOne(uint64_t value) {
  return value != 0 ? std::optional(static_cast<uint32_t>(value - 1))
                    : std::nullopt;
}

// The lowest bit marks a line of V8's own C++. Then come 30 and 16 bits.
V8Position Unpack(uint64_t bits) {
  return {FromOne((bits & 1) == 0 ? bits >> 1 & 0x3fffffff : 0),
          FromOne(bits >> 31 & 0xffff)};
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
  if (!may_be_reference(words[1])) return {};
  const bool is_code = layout.version == 102;
  // Code that the collector has moved has its new address in place of its map,
  // while return addresses still lead to the old one.
  if (may_be_reference(words[0] + 1)) {
    const V8Heap careful = heap.Careful();
    const V8Object code = careful.Load(is_code ? header + 1 : words[1]);
    const bool is_moved =
        code.type == layout.type.code &&
        (is_code ||
         careful.Load(careful.reader().Read(words[0] + kWordSize)).address ==
             code.address);
    return is_moved ? code : V8Object();
  }
  if (!may_be_reference(words[0])) return {};
  const Key is_header_map(Question::kIsHeaderMap, heap.IdentityOf(words[0]));
  if (!heap.answers().Find(is_header_map)) {
    const V8Heap careful = heap.Careful();
    if (is_code ? careful.Load(header + 1).type != layout.type.code
                : careful.reader().Read(words[1] - 1 + kCodeInstructions) !=
                      header + 1)
      return {};
    heap.answers().Insert(is_header_map, 1);
  }
  return heap.Load(is_code ? header + 1 : words[1]);
}

// An entry is two changes: of the offset, with flags in its lowest bits, and of
// the position, with its sign there.
V8Position SearchPositions(const V8Heap& heap, V8Object table,
                           uintptr_t offset) {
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

}  // namespace

// The cache holds each number plus one, and 0 for none.
V8Position FindPosition(const V8Heap& heap, V8Object table, uintptr_t offset,
                        uint64_t identity) noexcept {
  const Key in_source(Question::kPositionInSource, identity, offset);
  const Key inlined(Question::kInlinedFunction, identity, offset);
  const std::optional<uint32_t> known[] = {heap.answers().Find(in_source),
                                           heap.answers().Find(inlined)};
  if (known[0] && known[1]) return {FromOne(*known[0]), FromOne(*known[1])};
  const V8Position position = SearchPositions(heap, table, offset);
  // Bytecode gets its table only when V8 first needs it.
  if (position.in_source) {
    heap.answers().Insert(in_source, *position.in_source + 1);
    heap.answers().Insert(inlined,
                          position.inlined ? *position.inlined + 1 : 0);
  }
  return position;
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

// Baseline code has its bytecode in place of the deoptimisation data.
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
  const uintptr_t nearest = AlignDown(pc, kAlignment) - header_size;
  uintptr_t header = nearest;
  // The distance is only a hint, since other code may lie there by now.
  const Key distance(Question::kDistanceToHeader, nearest);
  const auto covers = [&](const V8Code& code) {
    return Key(Question::kCoversAddress, code.Identity(), nearest);
  };
  if (const std::optional<uint32_t> known = heap.answers().Find(distance);
      known && page.Copy(nearest - *known, scratch.data(), 2 * kWordSize)) {
    const V8Code code(heap,
                      CodeOfHeader(heap, nearest - *known, scratch.data()),
                      nearest - *known + header_size);
    if (code.shared() && heap.answers().Find(covers(code))) return code;
  }
  // Most functions are short, so the first copy is too.
  for (uintptr_t size = 512; header >= page_start && header < pc;
       size = std::min(2 * size, kMinPageSize)) {
    const uintptr_t end = header + 2 * kWordSize;
    const uintptr_t begin = std::max(end - std::min(size, scratch.size()),
                                     AlignDown(header, kMinPageSize));
    if (begin > header || !page.Copy(begin, scratch.data(), end - begin)) break;
    for (; header >= begin && header < pc; header -= kAlignment) {
      const V8Object found =
          CodeOfHeader(heap, header, &scratch[header - begin]);
      if (!found) continue;
      const V8Code code(heap, found, header + header_size);
      if (code.shared()) {
        heap.answers().Insert(distance, nearest - header);
        heap.answers().Insert(covers(code), 1);
      }
      return code;
    }
  }
  return std::nullopt;
}

uint64_t V8Code::Identity() const {
  return heap_->IdentityOf(
      heap_->Word(deopt_data_,
                  V8Layout::kArrayData + heap_->layout().deopt_id * kWordSize));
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
  V8Position position = FindPosition(
      heap, heap.Field(code_, layout.code_positions), pc - start_, Identity());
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
