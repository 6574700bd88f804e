#ifndef TICKWALK_GUESTS_NODE_FUNCTIONS_H_
#define TICKWALK_GUESTS_NODE_FUNCTIONS_H_

#include <cstdint>
#include <optional>

#include "guests/node/heap.h"
#include "guests/node/line_cache.h"

namespace tickwalk::internal {

// Writes JavaScript functions as frames, for one stack. All tiers of a function
// have one SharedFunctionInfo, and so one name. Signal-safe.
class FunctionWriter {
 public:
  FunctionWriter(const V8Heap& heap, LineCache& lines, ThreadId thread,
                 GuestFrameWriter& out)
      : heap_(heap), lines_(lines), thread_(thread), out_(out) {}

  // Without a `position` in the source, the line is the function's first. False
  // if `shared` is no SharedFunctionInfo, or there is no room.
  bool Write(V8Object shared, std::optional<uint32_t> position) noexcept;

 private:
  struct Header {
    V8Object name;
    uint32_t start = 0;  // In the source.
  };

  Header ReadHeader(V8Object shared) const;
  V8Object ScriptOf(V8Object shared) const;
  uint32_t LineAt(V8Object script, uint32_t position);
  void WriteNumber(uint32_t number);

  const V8Heap& heap_;
  LineCache& lines_;
  const ThreadId thread_;
  GuestFrameWriter& out_;
  uintptr_t last_script_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_FUNCTIONS_H_
