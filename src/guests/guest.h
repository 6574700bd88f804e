// A language runtime that knows nothing of tickwalk, and whose frames are read
// from its own structures. Like an InterpreterScope, each run of its
// interpreter has a place on the native stack, and its frames go there.
#ifndef TICKWALK_GUESTS_GUEST_H_
#define TICKWALK_GUESTS_GUEST_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/address.h"
#include "guests/guest_frames.h"
#include "tickwalk/registration.h"

namespace tickwalk::internal {

// A guest's process, which may be this one. Any address is safe to ask for.
class GuestMemory {
 public:
  // Copies all of `size` bytes or returns false.
  virtual bool Copy(uintptr_t from, void* to, size_t size) noexcept = 0;
  // The same, but perhaps faster, for what the sampled thread keeps alive.
  virtual bool CopyHeld(uintptr_t from, void* to, size_t size) noexcept {
    return Copy(from, to, size);
  }
  // 0 if it cannot be read.
  uintptr_t ReadWord(uintptr_t from) noexcept {
    uintptr_t word = 0;
    return Copy(from, &word, sizeof word) ? word : 0;
  }

 protected:
  ~GuestMemory() = default;
};

// Where a runtime is looked for.
class GuestSymbols {
 public:
  // The address of an exported function or variable, or 0.
  virtual uintptr_t Find(const char* name) = 0;
  // The code of the module that has this function.
  virtual AddressRange CodeAround(uintptr_t function) = 0;

 protected:
  ~GuestSymbols() = default;
};

// The result of a walk, innermost first.
struct NativeStack {
  ThreadId thread = 0;
  std::span<void* const> frames;
  const uintptr_t* stack_pointers = nullptr;  // One for each frame.
};

// A runtime in one process.
class Guest {
 public:
  virtual ~Guest() = default;
  // For a thread that stands still. Signal-safe and thread-safe.
  virtual void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                          GuestFrameWriter& out) noexcept = 0;
};

// Whether a module with these symbols holds a runtime.
TICKWALK_CORE_PRIVATE bool HasGuest(GuestSymbols& symbols);
// Null if there is none. A version that is not known gives a Guest that says
// so.
TICKWALK_CORE_PRIVATE std::unique_ptr<Guest> FindGuest(GuestSymbols& symbols,
                                                       GuestMemory& memory);

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GUEST_H_
