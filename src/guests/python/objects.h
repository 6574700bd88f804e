#ifndef TICKWALK_GUESTS_PYTHON_OBJECTS_H_
#define TICKWALK_GUESTS_PYTHON_OBJECTS_H_

#include <cstddef>
#include <cstdint>

#include "guests/guest.h"
#include "guests/python/layout.h"
#include "guests/repeated_frames.h"

namespace tickwalk::internal {

// Turns code objects into names and lines, for one stack. Signal-safe.
class PythonObjects {
 public:
  PythonObjects(const PythonLayout& layout, GuestMemory& memory,
                GuestFrameWriter& out)
      : layout_(layout), memory_(memory), out_(out) {}

  // False if `code` is no code object.
  bool WriteFrame(uintptr_t code, uintptr_t instruction,
                  uint32_t copy_index) noexcept;

 private:
  bool IsCodeType(uintptr_t type);
  int64_t LineAt(uintptr_t table, int64_t first_line, uintptr_t index);
  void WriteString(uintptr_t string);

  const PythonLayout& layout_;
  GuestMemory& memory_;
  GuestFrameWriter& out_;
  uintptr_t code_type_ = 0;
  uintptr_t last_file_ = 0;
  RepeatedFrames repeated_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PYTHON_OBJECTS_H_
