#ifndef TICKWALK_GUESTS_PYTHON_LAYOUT_H_
#define TICKWALK_GUESTS_PYTHON_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

// Offsets in bytes, for a 64-bit build with the GIL.
// They are from each version's own headers.
struct PythonLayout {
  // These are the same in every version.
  static constexpr size_t kObjectType = 8;
  static constexpr size_t kObjectSize = 16;  // Of bytes, and of a string.
  static constexpr size_t kTypeBasicSize = 32;
  static constexpr size_t kBytesData = 32;
  static constexpr size_t kStringState = 32;
  static constexpr size_t kThreadNext = 8;
  static constexpr size_t kFrameInstruction = 56;
  static constexpr size_t kCodeFile = 112;
  static constexpr size_t kCodeName = 128;  // The qualified one.
  static constexpr size_t kCodeLineTable = 136;
  static constexpr size_t kGilHolder = 8;
  static constexpr size_t kGilIsLocked = 16;
  static constexpr size_t kGilSize = 208;  // On x86-64, and more on some CPUs.

  int minor_version = 0;
  size_t first_interpreter = 0;  // In _PyRuntime.
  size_t interpreter_next = 0;
  size_t interpreter_threads = 0;
  size_t thread_id = 0;
  // Before 3.13 this leads to a _PyCFrame, which leads to the frame.
  size_t thread_frame = 0;
  size_t frame_code = 0;
  size_t frame_previous = 0;
  size_t frame_owner = 0;  // In 3.11 `is_entry`.
  size_t code_first_line = 0;
  size_t code_instructions = 0;
  size_t ascii_data = 0;
  size_t wide_data = 0;
  // In 3.11 the GIL is at this place in _PyRuntime. Later each interpreter has
  // a pointer to one here.
  size_t gil = 0;
};

// Returns why the Python is not known, or nothing.
std::string FindPythonLayout(GuestSymbols& symbols, GuestMemory& memory,
                             PythonLayout* layout);

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PYTHON_LAYOUT_H_
