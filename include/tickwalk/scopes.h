// What a language runtime tells the profiler about each thread. See
// docs/runtimes.md.
//
// Scopes are local variables, and nest on the thread that makes them. A tick at
// any instruction sees one as wholly entered or not at all. Making and ending
// one is thread-safe but not signal-safe, and takes no lock and no memory once
// the thread has been that deep. Without memory for that, samples do not show
// it.
#ifndef TICKWALK_SCOPES_H_
#define TICKWALK_SCOPES_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tickwalk/export.h"
#include "tickwalk/register_state.h"
#include "tickwalk/tick_sample.h"
#include "tickwalk/vm_state.h"

namespace tickwalk {
namespace internal {

struct ScopeStack;
}  // namespace internal

class TICKWALK_API Scope {
 public:
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  // Ends every scope that was entered after this one. Call it where a longjmp
  // lands, since that skips their destructors.
  void EndInnerScopes() noexcept;

 protected:
  Scope() = default;
  ~Scope();

 private:
  friend struct internal::ScopeStack;
  uintptr_t token_;  // Shows a tick that this object is still alive.
  internal::ScopeStack* stack_;
  uintptr_t index_;
};

// Every sample carries the innermost state. Under kGc, when frames and code may
// be moving, it has no guest frames.
class TICKWALK_API VmStateScope : public Scope {
 public:
  explicit VmStateScope(VmState state) noexcept;
};

// Native code is about to run the guest. Sets the state to kGuest.
class TICKWALK_API EntryScope : public Scope {
 public:
  EntryScope() noexcept;
};

// The guest is calling the native `function`. Sets the state to kExternal.
class TICKWALK_API ExitScope : public Scope {
 public:
  // From an interpreter.
  explicit ExitScope(const void* function) noexcept;
  // From generated code, which goes on at `*return_slot` with this sp and fp.
  // No walk passes that frame by, and one that is lost in native code resumes
  // there.
  ExitScope(const void* function, void* const* return_slot, const void* sp,
            const void* fp) noexcept;
};

// An embedder's callback, which samples report until the guest is entered
// again. Sets the state to kExternal.
class TICKWALK_API ExternalCallbackScope : public Scope {
 public:
  explicit ExternalCallbackScope(const void* callback) noexcept;
};

// One guest call, in an interpreter that has a native frame for each. The frame
// is skipped while its bytecode is null. The setters are signal-safe.
class TICKWALK_API InterpretedFrameScope : public Scope {
 public:
  explicit InterpretedFrameScope(const void* bytecode) noexcept;
  void set_bytecode(const void* bytecode) noexcept {
    position_[0] = reinterpret_cast<uintptr_t>(bytecode);
  }
  void set_offset(size_t offset) noexcept { position_[1] = offset; }

 private:
  volatile uintptr_t position_[2];
};

// The frames of an interpreter that keeps its own list of them.
class InterpreterFrames {
 public:
  // Gives the next frame's bytecode address, innermost first, or returns false.
  // `*cursor` is 0 at first, and the implementation's own after that. Null
  // skips a half-built frame. It must be signal-safe at every instruction.
  virtual bool Next(uintptr_t* cursor,
                    const void** bytecode) const noexcept = 0;

 protected:
  ~InterpreterFrames() = default;
};

// One run of such an interpreter's loop. `frames` lists that run's frames
// alone.
class TICKWALK_API InterpreterScope : public Scope {
 public:
  explicit InterpreterScope(const InterpreterFrames& frames) noexcept;
};

// Tags what the thread is doing, such as a request's route, as a pprof label.
// It keeps a copy of up to 31 bytes of the key and 95 of the value. A sample
// holds 256 bytes of labels, innermost first, and the innermost value of each
// key.
class TICKWALK_API ScopedLabel : public Scope {
 public:
  ScopedLabel(std::string_view key, std::string_view value) noexcept;

 private:
  alignas(8) char text_[128];  // The two, each terminated.
};

// The labels that are open on this thread, as a value to hand to another thread
// or to keep in a coroutine. Thread-safe, not signal-safe.
TICKWALK_API SampleLabels CaptureLabels() noexcept;

// Opens captured labels on this thread. It refers to `labels`, which must stay
// as they are while it lasts.
class TICKWALK_API ScopedLabels : public Scope {
 public:
  explicit ScopedLabels(const SampleLabels& labels) noexcept;
  explicit ScopedLabels(const SampleLabels&& labels) = delete;
};

// A host that simulates another CPU.
class Simulator {
 public:
  // The simulated stack must be readable, and be a chain of frame pointers: fp
  // points at the caller's fp, the return address is a word above, and the
  // outermost fp is null.
  struct State {
    RegisterState registers;
    const void* stack_begin = nullptr;
    const void* stack_end = nullptr;
  };
  // False if there is none just now. It must be signal-safe.
  virtual bool GetState(State* state) const noexcept = 0;

 protected:
  ~Simulator() = default;
};

// While it lasts, samples show the simulated stack in place of the native one.
class TICKWALK_API SimulatorScope : public Scope {
 public:
  explicit SimulatorScope(const Simulator& simulator) noexcept;
};

}  // namespace tickwalk

#endif  // TICKWALK_SCOPES_H_
