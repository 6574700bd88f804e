#ifndef TICKWALK_GUESTS_NODE_FUNCTIONS_H_
#define TICKWALK_GUESTS_NODE_FUNCTIONS_H_

#include <cstdint>
#include <optional>

#include "guests/node/heap.h"

namespace tickwalk::internal {

// Writes JavaScript functions as frames, for one stack. All tiers of a function
// have one SharedFunctionInfo, and so one name. Signal-safe.
class FunctionWriter {
 public:
  FunctionWriter(const V8Heap& heap, GuestFrameWriter& out)
      : heap_(heap), out_(out) {}

  // Without a `position` in the source, the line is the function's first. False
  // if `shared` is no SharedFunctionInfo, or there is no room.
  bool Write(V8Object shared, std::optional<uint32_t> position) noexcept;

  // Tells the function from all others, wherever it is moved.
  uint64_t IdentityOf(V8Object shared) const noexcept;

  // That of the last frame, whose file the next one may leave out.
  uintptr_t& last_script() { return last_script_; }

 private:
  struct Header {
    V8Object name;
    uint32_t start = 0;  // In the source.
  };

  Header ReadHeader(V8Object shared) const;
  V8Object ScriptOf(V8Object shared) const;

  const V8Heap& heap_;
  GuestFrameWriter& out_;
  uintptr_t last_script_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_FUNCTIONS_H_
