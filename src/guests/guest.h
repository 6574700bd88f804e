// A language runtime that knows nothing of tickwalk, and whose frames are read
// from its own structures. It uses the hooks of an embedding runtime, in two
// steps. During the walk it steps through its generated code. After the walk it
// names its frames, and gives each its place on the native stack.
#ifndef TICKWALK_GUESTS_GUEST_H_
#define TICKWALK_GUESTS_GUEST_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/address.h"
#include "base/holder.h"
#include "guests/guest_frames.h"
#include "guests/guest_memory.h"
#include "guests/guest_symbols.h"
#include "guests/runtimes.h"
#include "tickwalk/registration.h"
#include "unwind/runtime_code.h"

namespace tickwalk::internal {

// The result of a walk, innermost first.
struct NativeStack {
  ThreadId thread = 0;
  // A guest may change an address in a copy of code to that of the original.
  std::span<void*> frames;
  const FramePlace* places = nullptr;       // One for each frame.
  const RegisterFile* registers = nullptr;  // The first frame's, if known.
  bool is_whole = false;  // The walk reached the outermost frame.

  bool PassesThrough(AddressRange code) const {
    return std::ranges::any_of(frames, [code](void* frame) {
      return code.Contains(ToAddress(frame));
    });
  }
  // The first frame in that code from `index` on, or else the number of frames.
  size_t Find(AddressRange code, size_t index = 0) const {
    while (index < frames.size() && !code.Contains(ToAddress(frames[index])))
      ++index;
    return index;
  }
  // Whether the frame seems to be of generated code that `callers` has called.
  bool IsGeneratedFor(AddressRange callers, size_t index) const {
    return places[index].lacks_table && index + 1 < frames.size() &&
           callers.Contains(ToAddress(frames[index + 1]));
  }
  // The stack memory of `count` frames. That of the last frame is not known.
  AddressRange MemoryOf(size_t index, size_t count = 1) const {
    return {places[index].sp,
            places[std::min(index + count, frames.size() - 1)].sp};
  }
  // The stack memory of the inner frames, up to the first step that may lead to
  // another stack.
  AddressRange InnerMemory() const {
    constexpr uintptr_t kMaxFrame = 2 * kMinPageSize;
    size_t count = 0;
    while (count + 1 < frames.size() && !places[count + 1].is_interrupted &&
           places[count + 1].sp - places[count].sp <= kMaxFrame)
      ++count;
    return count != 0 ? MemoryOf(0, count) : AddressRange();
  }
  // An interpreter may keep its place in a register. This is one that points
  // into `bytecode`, or 0.
  uintptr_t FindRegisterIn(AddressRange bytecode) const {
    for (unsigned number = 0;
         registers != nullptr && number < Cpu::kRegisterCount; ++number) {
      if (const uintptr_t value = registers->Get(number).value_or(0);
          bytecode.Contains(value))
        return value;
    }
    return 0;
  }
};

// A lock of a runtime's own.
struct GuestLock {
  uintptr_t address = 0;  // 0 for none.
  // Set for the one lock that a thread holds while it runs any of the guest's
  // code.
  const char* global_name = nullptr;
};

// A runtime in one process. All is signal-safe and thread-safe, unless marked.
class Guest {
 public:
  virtual ~Guest() = default;
  // Called once if the runtime is in this process. Not signal-safe.
  virtual void PrepareOwnProcess() {}

  // As in RuntimeCode.
  virtual bool Holds(GuestMemory& /*memory*/, uintptr_t /*address*/,
                     bool /*is_in_file*/) noexcept {
    return false;
  }
  virtual std::optional<RuntimeStep> StepOut(GuestMemory& /*memory*/,
                                             const Frame& /*frame*/,
                                             bool /*is_innermost*/,
                                             StackReader& /*stack*/) noexcept {
    return std::nullopt;
  }

  // For a thread that stands still.
  virtual void ReadFrames(GuestMemory& memory, const NativeStack& stack,
                          GuestFrameWriter& out) noexcept = 0;

  // Whether the native frames run some of its own that have no place among
  // them.
  virtual bool HasFramesElsewhere(const NativeStack& /*stack*/) noexcept {
    return false;
  }

  // The lock for which a thread that stands still waits in this futex. These
  // two are not signal-safe.
  virtual GuestLock FindAwaitedLock(GuestMemory& /*memory*/,
                                    const NativeStack& /*stack*/,
                                    uintptr_t /*futex*/) {
    return {};
  }
  // With the id that the thread has inside its process.
  virtual Holder ReadHolder(GuestMemory& /*memory*/, uintptr_t /*lock*/) {
    return {};
  }

  // Why its frames cannot be read, or empty.
  const std::string& problem() const { return problem_; }

 protected:
  // For a constructor. An empty cause is no problem.
  void NoteProblem(const std::string& cause, const char* advice) {
    if (!cause.empty())
      problem_ = "only native frames are shown, since " + cause + ". " + advice;
  }

 private:
  std::string problem_;
};

template <typename Type>
std::unique_ptr<Guest> OpenGuest(GuestSymbols& symbols, GuestMemory& memory) {
  return std::make_unique<Type>(symbols, memory);
}

// The runtimes in one process. All is signal-safe and thread-safe.
class GuestList {
 public:
  static constexpr size_t kCapacity = 8;
  struct Entry {
    size_t runtime;
    Guest* guest;
  };

  // Each copy of a runtime has its own. They are kept in the list's order.
  void Add(Entry entry) noexcept;
  std::span<const Entry> entries() const { return {entries_, count_}; }

  bool Holds(GuestMemory& memory, uintptr_t address,
             bool is_in_file) const noexcept;
  // For a frame that one of them holds.
  std::optional<RuntimeStep> StepOut(GuestMemory& memory, const Frame& frame,
                                     bool is_innermost,
                                     StackReader& stack) const noexcept;
  // Writes all their frames into `room`, and returns the size.
  size_t ReadFrames(GuestMemory& memory, const NativeStack& stack,
                    std::span<char> room) const noexcept;

 private:
  Entry entries_[kCapacity] = {};
  size_t count_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_GUEST_H_
