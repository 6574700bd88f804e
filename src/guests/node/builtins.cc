#include "guests/node/builtins.h"

#include <iterator>

namespace tickwalk::internal {

V8Builtins::V8Builtins(const V8Layout& layout, GuestMemory& memory,
                       AddressRange code)
    : may_have_copies_(layout.version <= 124) {
  constexpr uintptr_t kLeastSize = 512 << 10;
  if (code.size() < kLeastSize) return;
  // A copy is mapped from the file, so the original starts on a page.
  code_ = {
      layout.version == 102 ? code.begin : AlignUp(code.begin, kMinPageSize),
      code.end};
  memory.Copy(code_.begin, &start_, sizeof start_);
}

uintptr_t V8Builtins::FindKnown(GuestReader reader,
                                uintptr_t address) const noexcept {
  if (code_.Contains(address)) return address;
  for (const auto& hint : copies_) {
    const uintptr_t copy = hint.load(std::memory_order_relaxed);
    if (copy == 0) break;
    if (address - copy < code_.size() && reader.Read<Start>(copy) == start_)
      return code_.begin + (address - copy);
  }
  return 0;
}

uintptr_t V8Builtins::Find(GuestReader reader, uintptr_t address) noexcept {
  constexpr uintptr_t kAlignment = 256 << 10;
  if (const uintptr_t known = FindKnown(reader, address)) return known;
  for (uintptr_t copy = AlignDown(address, kAlignment);
       may_have_copies_ && address - copy < code_.size(); copy -= kAlignment) {
    if (reader.With(GuestReader::Access::kAny).Read<Start>(copy) != start_)
      continue;
    copies_[copies_count_++ % std::size(copies_)].store(
        copy, std::memory_order_relaxed);
    return code_.begin + (address - copy);
  }
  return 0;
}

}  // namespace tickwalk::internal
