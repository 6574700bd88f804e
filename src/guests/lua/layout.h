#ifndef TICKWALK_GUESTS_LUA_LAYOUT_H_
#define TICKWALK_GUESTS_LUA_LAYOUT_H_

#include <cstdint>

namespace tickwalk::internal {

// Offsets in bytes and constants, for a 64-bit build. fields.txt says what each
// is.
struct LuaLayout {
  // 504 for 5.4.
  uint32_t version;
  uint32_t object_type, thread_type, function_type, string_type, prototype_type,
      string_text, value_size, value_type;
  // Only 5.1 has the last two.
  uint32_t state_status, state_call, state_stack, state_stack_end,
      state_error_jump, state_pc, state_first_call;
  // A version has only some of these. The rest are 0.
  uint32_t call_size, call_function, call_previous, call_pc, call_status,
      call_tail_calls, status_lua, status_native, status_fresh, status_reentry,
      status_tail;
  uint32_t closure_is_native, closure_prototype;
  uint32_t code, code_count, constants, constant_count, source, first_line,
      lines, absolute_lines, absolute_line_count, locals, local_count,
      local_size, local_start, local_end, upvalues, upvalue_count, upvalue_size;
  // An instruction's fields, in bits. An operation that a version lacks is 255.
  uint32_t operation_size, operand_a, operand_b, operand_c, operand_bx,
      constant_flag, jump_offset, jump_bias, op_move, op_get_upvalue,
      op_get_global, op_get_from_upvalue, op_get_field, op_get_method, op_jump,
      op_equal, op_less_or_equal, op_call, op_tail_call, op_closure,
      op_extra_argument;
};

inline constexpr LuaLayout kLuaLayouts[] = {
#include "guests/lua/layouts.inc"
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_LUA_LAYOUT_H_
