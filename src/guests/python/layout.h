#ifndef TICKWALK_GUESTS_PYTHON_LAYOUT_H_
#define TICKWALK_GUESTS_PYTHON_LAYOUT_H_

#include <cstdint>
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

// Offsets in bytes and constants, for a 64-bit build. fields.txt says what each
// is.
struct PythonLayout {
  uint32_t minor_version, is_free_threaded;
  uint32_t object_type, object_size, type_basic_size, bytes_data;
  // The three after the length are in bits.
  uint32_t string_length, string_width, string_is_compact, string_is_ascii,
      ascii_data, wide_data;
  // From 3.13 the first three may change within a version, so each is where the
  // runtime's own table of offsets has it.
  uint32_t first_interpreter, interpreter_next, interpreter_threads,
      says_free_threaded;
  // Before 3.13 the thread's frame is a _PyCFrame, which leads to the frame.
  // In 3.11 the owner is `is_entry`.
  uint32_t thread_next, thread_id, thread_frame, frame_code, frame_previous,
      frame_instruction, frame_owner, frame_copy_index;
  // Without the GIL, each thread may run its own copy of the instructions.
  uint32_t code_file, code_name, code_line_table, code_first_line,
      code_instructions, code_copies, copies_entries;
  // In 3.11 the GIL is at this place in _PyRuntime. Later each interpreter has
  // a pointer to one here.
  uint32_t gil, gil_holder, gil_is_locked, gil_size;
};

inline constexpr PythonLayout kPythonLayouts[] = {
#include "guests/python/layouts.inc"
};

// Returns why the Python is not known, or nothing.
std::string FindPythonLayout(GuestSymbols& symbols, GuestMemory& memory,
                             PythonLayout* layout);

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PYTHON_LAYOUT_H_
