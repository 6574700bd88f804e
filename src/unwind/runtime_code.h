// Code that a language runtime generates without unwind tables. Only the
// runtime's own structures say how to step through its frames.
#ifndef TICKWALK_UNWIND_RUNTIME_CODE_H_
#define TICKWALK_UNWIND_RUNTIME_CODE_H_

#include <atomic>
#include <cstdint>
#include <optional>

#include "unwind/frame.h"
#include "unwind/stack_reader.h"

namespace tickwalk::internal {

struct RuntimeStep {
  Frame caller;
  bool is_runtimes = true;  // False if the caller is native code.
  bool is_guess = false;
};

// Signal-safe and thread-safe.
class RuntimeCode {
 public:
  // For an address that no table covers. `is_in_file` says that it is in a
  // module.
  virtual bool Holds(uintptr_t address, bool is_in_file) noexcept = 0;
  // `is_innermost` says that the frame was interrupted, or called native code,
  // so that it may be half built.
  virtual std::optional<RuntimeStep> StepOut(const Frame& frame,
                                             bool is_innermost,
                                             StackReader& stack) noexcept = 0;

 protected:
  ~RuntimeCode() = default;
};

// That of this process, if any. It is set once, with release order.
inline constinit std::atomic<RuntimeCode*> own_runtime_code{nullptr};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_RUNTIME_CODE_H_
