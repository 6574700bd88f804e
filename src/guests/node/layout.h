#ifndef TICKWALK_GUESTS_NODE_LAYOUT_H_
#define TICKWALK_GUESTS_NODE_LAYOUT_H_

#include <cstdint>
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

// Where V8 keeps things, without pointer compression. Each number is an offset,
// unless marked. The constants are the same in every known version.
struct V8Layout {
  // A frame's slots, in bytes below its frame pointer.
  static constexpr uintptr_t kContextOrMarker = 8;
  static constexpr uintptr_t kFunction = 16;
  static constexpr uintptr_t kBytecode = 32;
  static constexpr uintptr_t kBytecodeOffset = 40;

  static constexpr uintptr_t kMapType = 12;
  static constexpr uintptr_t kArrayLength = 8;
  static constexpr uintptr_t kArrayData = 16;
  static constexpr uintptr_t kSharedData = 8;
  static constexpr uintptr_t kScriptSource = 8;
  static constexpr uintptr_t kScriptName = 16;
  static constexpr uintptr_t kScriptLineOffset = 24;
  static constexpr uintptr_t kScriptId = 64;

  int32_t version;  // 102 for V8 10.2.

  struct {
    uintptr_t function, shared, scope_info, script, debug_info, bytecode, code;
    uintptr_t byte_array, trusted_byte_array;
  } type;
  uintptr_t regexp_marker;  // 0 if such frames have none.

  uintptr_t function_shared;
  uintptr_t shared_name, shared_script;
  uintptr_t scope_first_variable;  // An index, of words after the map.
  uintptr_t bytecode_header_size, bytecode_positions;
  // What lies just before a function's instructions. In 10.2 it is the Code
  // object, and later it points to that.
  uintptr_t instructions_header_size;
  uintptr_t code_deopt_data, code_positions;
  // Indexes in the deoptimisation data.
  uintptr_t deopt_literals, deopt_id, deopt_shared, deopt_inlining;
};

// Returns why there is none, or nothing.
std::string FindV8Layout(GuestSymbols& symbols, GuestMemory& memory,
                         V8Layout* layout);

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_LAYOUT_H_
