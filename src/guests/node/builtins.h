#ifndef TICKWALK_GUESTS_NODE_BUILTINS_H_
#define TICKWALK_GUESTS_NODE_BUILTINS_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "guests/node/layout.h"

namespace tickwalk::internal {

// The code that V8 generated when it was built, such as its interpreter. It
// lies in V8's own file, as one stretch with no unwind table. Older versions
// also put a copy near each thread's compiled code. Signal-safe and
// thread-safe, once made.
class V8Builtins {
 public:
  V8Builtins(const V8Layout& layout, GuestMemory& memory, AddressRange code);

  bool empty() const { return code_.empty(); }
  // The address in V8's file, for one there or in a copy that is known. Else 0.
  uintptr_t FindKnown(GuestReader reader, uintptr_t address) const noexcept;
  // The same, but it also looks for a new copy.
  uintptr_t Find(GuestReader reader, uintptr_t address) noexcept;

 private:
  using Start = std::array<uintptr_t, 8>;

  AddressRange code_;
  bool may_have_copies_;
  Start start_ = {};  // The first bytes, by which a copy is recognised.
  // Only hints: a worker's copy goes when the worker does.
  std::atomic<uintptr_t> copies_[16] = {};
  std::atomic<size_t> copies_count_{0};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_BUILTINS_H_
