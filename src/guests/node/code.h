// From a pc, or a place in bytecode, to a place in the source. Signal-safe.
#ifndef TICKWALK_GUESTS_NODE_CODE_H_
#define TICKWALK_GUESTS_NODE_CODE_H_

#include <cstdint>
#include <optional>
#include <span>

#include "guests/node/functions.h"
#include "guests/node/heap.h"

namespace tickwalk::internal {

struct V8Position {
  std::optional<uint32_t> in_source;
  std::optional<uint32_t> inlined;  // An index in the code's list of those.
};

// The entry of a source position table that covers `offset`. `identity` tells
// the table from all others.
V8Position FindPosition(const V8Heap& heap, V8Object table, uintptr_t offset,
                        uint64_t identity) noexcept;

// What one of V8's compilers has made.
class V8Code {
 public:
  // Searches back from `pc` for the header. `page` reads the instructions.
  static std::optional<V8Code> Around(const V8Heap& heap, GuestReader page,
                                      uintptr_t pc,
                                      std::span<char> scratch) noexcept;

  uintptr_t start() const { return start_; }
  // The function's SharedFunctionInfo, but only if this is optimised code.
  V8Object shared() const { return shared_; }
  bool is_baseline() const;

  // Writes the function at `pc` and those that it is inlined in.
  bool WriteFrames(uintptr_t pc, FunctionWriter& out) const noexcept;

 private:
  V8Code(const V8Heap& heap, V8Object code, uintptr_t start);
  uint64_t Identity() const;  // Only optimised code has one.

  const V8Heap* heap_;
  V8Object code_;
  V8Object deopt_data_;
  V8Object shared_;
  uintptr_t start_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_CODE_H_
