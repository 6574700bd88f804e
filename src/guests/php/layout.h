#ifndef TICKWALK_GUESTS_PHP_LAYOUT_H_
#define TICKWALK_GUESTS_PHP_LAYOUT_H_

#include <cstdint>

namespace tickwalk::internal {

// Offsets in bytes and constants, for a 64-bit build. fields.txt says what each
// is.
struct PhpLayout {
  // 802 for 8.2.
  uint32_t version;
  // These lead to the version, and so must be the same in all.
  uint32_t table_entries, module_api, module_is_debug, module_version;
  uint32_t api, current_frame, active_fiber, string_text, class_name;
  uint32_t frame_instruction, frame_function, frame_flags, frame_previous,
      top_flag, generator_flag;
  uint32_t function_type, built_in_type, user_type, eval_type, function_name,
      function_class, function_file, function_first_line, instructions,
      instruction_count, instruction_size, instruction_line;
};

inline constexpr PhpLayout kPhpLayouts[] = {
#include "guests/php/layouts.inc"
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PHP_LAYOUT_H_
