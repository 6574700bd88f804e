#ifndef TICKWALK_UNWIND_STACK_READER_H_
#define TICKWALK_UNWIND_STACK_READER_H_

#include <cstdint>
#include <optional>

#include "base/address.h"
#include "base/thread_record.h"
#include "runtime/return_address.h"

namespace tickwalk::internal {

struct CopiedStack;

class StackParts {
 public:
  // A copy of what lies around `address`, with at least a page before it. It is
  // empty if that cannot be read.
  virtual CopiedStack Around(uintptr_t address) noexcept = 0;

 protected:
  ~StackParts() = default;
};

// A part of a stack that was copied while its thread stood still.
struct CopiedStack {
  AddressRange range;          // Where it was.
  const void* bytes;           // Aligned for a word, as the range is.
  StackParts* rest = nullptr;  // Set if the thread still stands still.
};

// Reads a sampled stack. A live one is read only where it has been proved
// readable: by the thread's record, by a host's registration, or by asking the
// kernel page by page.
// Signal-safe.
class StackReader {
 public:
  // `thread` is the sampled thread's record, if it has one.
  explicit StackReader(ThreadRecord* thread) : thread_(thread) {}
  explicit StackReader(const CopiedStack& copy)
      : rest_(copy.rest),
        bounds_{copy.range.begin, kAllAddresses.end},
        proved_(copy.range),
        to_copy_(ToAddress(copy.bytes) - copy.range.begin),
        is_copy_(true) {}

  bool is_copy() const { return is_copy_; }
  // The kernel's copies begin at sp, so they lack the red zone below it.
  bool IsBelowCopy(uintptr_t address) const {
    return is_copy_ && address < bounds_.begin;
  }
  // Where the content of a readable address really lies.
  const void* BytesAt(uintptr_t address) const {
    return ToPointer(address + to_copy_);
  }

  // Chooses the stack that holds `sp`.
  void Enter(uintptr_t sp) noexcept;

  // Whether a caller's sp can be on the same stack as its callee's.
  bool MayStep(uintptr_t from, uintptr_t to) const {
    return to >= from && to <= bounds_.end && to % kWordSize == 0 &&
           (is_known_ || to - from <= kMaxFrameOnUnknownStack);
  }

  // Moves from a coroutine's stack to the thread's own, if that holds `sp`.
  bool ReturnToOwnStack(uintptr_t sp) {
    if (is_copy_ || is_known_ || thread_ == nullptr || sp % kWordSize != 0 ||
        !thread_->stack.Contains(sp))
      return false;
    Enter(sp);
    return true;
  }

  // The usual steps use this form, since GCC returns an optional through
  // memory.
  bool Read(uintptr_t address, uintptr_t* value) {
    if (address % kWordSize != 0 ||
        (!proved_.Contains(address, kWordSize) && !Prove(address)))
      return false;
    *value = LoadForeign(address + to_copy_);
    return true;
  }
  std::optional<uintptr_t> Read(uintptr_t address) {
    uintptr_t value = 0;
    return Read(address, &value) ? std::optional(value) : std::nullopt;
  }

  // Asks the host's resolver, if there is one, where the value really is.
  bool ReadReturnAddress(uintptr_t slot, uintptr_t* value) {
    if (!Read(slot, value)) return false;
    const ReturnAddressResolver resolver =
        return_address_resolver.load(std::memory_order_acquire);
    if (resolver != nullptr && !is_copy_) [[unlikely]] {
      if (void** place = resolver(ToPointer<void*>(slot)))
        *value = LoadForeign(ToAddress(place));
    }
    return true;
  }

  bool has_known_bounds() const { return is_known_; }
  // Whether only a thread's first few frames could lie above `sp`.
  bool IsNearEnd(uintptr_t sp) const {
    return is_known_ && bounds_.end - sp <= 2 * kMinPageSize;
  }

  // All from `sp` up to the result can be read with no further check.
  uintptr_t ProvedEnd(uintptr_t sp) const {
    return proved_.Contains(sp) ? proved_.end : sp;
  }

 private:
  static constexpr uintptr_t kMaxFrameOnUnknownStack = uintptr_t{16} << 20;

  bool Prove(uintptr_t address) noexcept;
  void NoteMappedFrom(uintptr_t address);

  // They share a word, since a reader lives on the handler's small stack.
  union {
    ThreadRecord* thread_;  // For a live stack.
    StackParts* rest_;      // For a copy.
  };
  AddressRange bounds_;
  AddressRange proved_;
  uintptr_t to_copy_ = 0;
  bool is_copy_ = false;
  bool is_known_ = false;  // Whether the bounds are the true ones.
  bool is_threads_own_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_STACK_READER_H_
