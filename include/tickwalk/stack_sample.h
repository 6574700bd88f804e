// The stack walker. The structs here are plain data: signal-safe, and
// thread-safe while only read.
#ifndef TICKWALK_STACK_SAMPLE_H_
#define TICKWALK_STACK_SAMPLE_H_

#include <cstddef>
#include <cstdint>

#include "tickwalk/export.h"
#include "tickwalk/register_state.h"
#include "tickwalk/status.h"
#include "tickwalk/vm_state.h"

namespace tickwalk {

class RuntimeInstance;

// How a walk ended. After the first two, the outer frames are missing.
enum class WalkEnd {
  kComplete,  // Reached the outermost frame; every step was known to be right.
  kGuessed,   // Reached it through code that has no usable table.
  kFrameLimit,   // The frames array is full.
  kBadStack,     // A frame was unreadable, misaligned or did not move outward.
  kBadAddress,   // The pc or a return address does not point into code.
  kNoRule,       // Nothing tells where the caller is.
  kGuestMoving,  // The state is kGc, so the walk stopped where the guest
                 // begins.
  kNotHolder,    // This thread does not hold the runtime instance: no sample.
};

enum class Unwinder {
  kAuto,          // Tables, else instructions, else the frame pointer.
  kFramePointer,  // No tables: for programs built wholly with frame pointers.
  kLibunwind,     // Needs PrepareUnwinder. Takes locks: see docs/unwinding.md.
};

enum class FrameKind : uint8_t {
  kNative,
  // A signal handler's return trampoline. The next frame is the pc that the
  // signal interrupted, not a return address.
  kSignal,
  // The routine that a fiber returns to. No call precedes this address.
  kFiberStart,
  kGenerated,    // In code that was reported as a function, or is simulated.
  kStub,         // In code that was reported as a stub.
  kInterpreted,  // The address is in bytecode, at the instruction being run.
  kEntry,        // Where native code entered the guest.
  kExit,  // Where the guest called native code. The address is the function.
};

struct SampleInfo {
  size_t frames_count = 0;
  VmState vm_state = VmState::kNone;
  void* external_callback_entry = nullptr;
  WalkEnd end = WalkEnd::kNoRule;
};

struct WalkOptions {
  Unwinder unwinder = Unwinder::kAuto;
  // If set, gets each frame's kind. It has room for `frames_limit` of them.
  FrameKind* frame_kinds = nullptr;
  // If set, a thread that does not hold it gives no sample.
  const RuntimeInstance* runtime = nullptr;
  // Only generated, stub and interpreted frames, as far as the outermost entry.
  bool guest_only = false;
  // With guest_only: start with the native function that the guest is calling.
  bool include_called_function = false;
};

// Walks the stack that `registers` describe, whatever their values. frames[0]
// is the pc; return addresses follow, unadjusted. A runtime's interpreted
// frames come before the native frame that runs them. Writes at most
// `frames_limit` frames, which may be 0. Returns false if not even the first
// frame can be trusted, so that the sample is spoiled.
//
// Signal-safe and thread-safe: allocates nothing, takes no lock, keeps errno
// and uses less than 4 KiB of stack.
TICKWALK_API bool GetStackSample(const RegisterState& registers, void** frames,
                                 size_t frames_limit, SampleInfo* info,
                                 const WalkOptions& options = {}) noexcept;

// Loads what `unwinder` needs, and warms it up on this thread. Only kLibunwind
// needs it; until then its walks end in kNoRule. Thread-safe, not signal-safe.
TICKWALK_API Status PrepareUnwinder(Unwinder unwinder) noexcept;

}  // namespace tickwalk

#endif  // TICKWALK_STACK_SAMPLE_H_
