#ifndef TICKWALK_TICK_SAMPLE_H_
#define TICKWALK_TICK_SAMPLE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "tickwalk/export.h"
#include "tickwalk/register_state.h"
#include "tickwalk/registration.h"
#include "tickwalk/stack_sample.h"
#include "tickwalk/vm_state.h"

namespace tickwalk {

// Which unloadable libraries a stack passed through, so that it is named
// rightly after others have taken their addresses. Its content is private.
struct LibraryMarks {
  struct Mark {
    uintptr_t begin;
    uintptr_t end;
    uintptr_t base;
    uintptr_t identity;
  };
  static constexpr size_t kCapacity = 8;
  size_t count = 0;
  Mark marks[kCapacity];
};

// The ScopedLabels that were open: each key and then its value, both
// terminated.
struct SampleLabels {
  size_t size = 0;
  char text[256];
};

// All that one tick shows, in about 3 KiB: fill it where it is to be kept,
// not on a small signal stack. Plain data, thread-safe while only read.
struct TICKWALK_API TickSample {
  static constexpr size_t kMaxFramesCount = 255;

  // Walks the stack and sets every field. `options.frame_kinds` is not used.
  // Signal-safe; thread-safe on different samples.
  void Init(const RegisterState& registers,
            const WalkOptions& options = {}) noexcept;

  void* pc = nullptr;   // Null marks a spoiled sample.
  void* tos = nullptr;  // The word at sp; null if unreadable, or in a callback.
  void* external_callback_entry = nullptr;
  VmState state = VmState::kNone;
  WalkEnd end = WalkEnd::kNoRule;
  ThreadId thread = 0;
  std::chrono::steady_clock::time_point timestamp;
  size_t frames_count = 0;
  void* frames[kMaxFramesCount];  // As GetStackSample gives them.
  FrameKind frame_kinds[kMaxFramesCount] = {};
  LibraryMarks libraries;
  // Clear it after Init to keep a forced sample out of a profile's statistics.
  bool update_stats = true;
  SampleLabels labels;
};

}  // namespace tickwalk

#endif  // TICKWALK_TICK_SAMPLE_H_
