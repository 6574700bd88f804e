#ifndef TICKWALK_GUESTS_RUBY_LAYOUT_H_
#define TICKWALK_GUESTS_RUBY_LAYOUT_H_

#include <cstdint>

namespace tickwalk::internal {

// Offsets in bytes and constants, for a 64-bit build. fields.txt says what each
// is.
struct RubyLayout {
  // 304 for 3.4.
  uint32_t version;
  uint32_t context_stack, context_stack_words, context_frame, context_tag,
      context_thread;
  uint32_t frame_size, frame_pc, frame_sequence, frame_environment, kind_mask,
      dummy_kind, native_flag, finish_flag;
  uint32_t sequence_body, code, code_words, path, label, first_line,
      line_entries, line_entry_count, line_ranks, line_entry_size;
  // Before 3.3 a short string's text may have its length elsewhere, but it ends
  // in 0.
  uint32_t type_mask, string_type, array_type, string_is_outside, string_length,
      string_pointer, string_text, array_is_inside, array_pointer, array_items;
  // The lock's offsets are in a ractor. Before 3.2 a thread has its id itself.
  uint32_t thread_ractor, thread_queue_node, thread_native, thread_id,
      lock_holder, lock_queue;
};

inline constexpr RubyLayout kRubyLayouts[] = {
#include "guests/ruby/layouts.inc"
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_RUBY_LAYOUT_H_
