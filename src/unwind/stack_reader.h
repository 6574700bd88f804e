#ifndef TICKWALK_UNWIND_STACK_READER_H_
#define TICKWALK_UNWIND_STACK_READER_H_

#include <cstdint>
#include <optional>

#include "base/address.h"
#include "base/thread_record.h"
#include "runtime/return_address.h"

namespace tickwalk::internal {

// Reads a sampled stack, and only what it has proved readable: by the thread's
// record, by a host's registration, or by asking the kernel page by page.
// Signal-safe.
class StackReader {
 public:
  // `thread` is the sampled thread's record, if it has one.
  explicit StackReader(ThreadRecord* thread) : thread_(thread) {}

  // Chooses the stack that holds `sp`.
  void Enter(uintptr_t sp) noexcept;

  // Whether a caller's sp can be on the same stack as its callee's.
  bool MayStep(uintptr_t from, uintptr_t to) const {
    return to >= from && to <= bounds_.end && to % kWordSize == 0 &&
           (is_known_ || to - from <= kMaxFrameOnUnknownStack);
  }

  // This form is for the usual steps: GCC moves an optional through memory.
  bool Read(uintptr_t address, uintptr_t* value) {
    if (address % kWordSize != 0 ||
        (!proved_.Contains(address, kWordSize) && !Prove(address)))
      return false;
    *value = LoadForeign(address);
    return true;
  }
  std::optional<uintptr_t> Read(uintptr_t address) {
    uintptr_t value = 0;
    return Read(address, &value) ? std::optional(value) : std::nullopt;
  }

  // Asks the host's resolver, if there is one, where the value really is.
  bool ReadReturnAddress(uintptr_t slot, uintptr_t* value) {
    if (!Read(slot, value)) return false;
    if (const ReturnAddressResolver resolver = return_address_resolver.load(
            std::memory_order_acquire)) [[unlikely]] {
      if (void** place = resolver(ToPointer<void*>(slot)))
        *value = LoadForeign(ToAddress(place));
    }
    return true;
  }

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

  ThreadRecord* thread_;
  AddressRange bounds_;
  AddressRange proved_;
  bool is_known_ = false;
  bool is_threads_own_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_STACK_READER_H_
