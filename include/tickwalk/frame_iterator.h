#ifndef TICKWALK_FRAME_ITERATOR_H_
#define TICKWALK_FRAME_ITERATOR_H_

#include <cstddef>

#include "tickwalk/export.h"
#include "tickwalk/stack_sample.h"

namespace tickwalk {

// Plain data: signal-safe, and thread-safe while only read.
struct StackFrame {
  FrameKind kind = FrameKind::kNative;
  void* address = nullptr;  // As GetStackSample gives it. Null for an entry.
  void* sp = nullptr;       // Null unless machine code runs in the frame.
  void* fp = nullptr;
};

// The walk of GetStackSample, one typed frame at a time, innermost first, with
// the entries and exits among them. `options.guest_only` filters it. The stack
// must not change meanwhile. Signal-safe; thread-safe on different iterators.
class TICKWALK_API FrameIterator {
 public:
  explicit FrameIterator(const RegisterState& registers,
                         const WalkOptions& options = {}) noexcept;
  ~FrameIterator();
  FrameIterator(const FrameIterator&) = delete;
  FrameIterator& operator=(const FrameIterator&) = delete;

  // False at the end.
  bool Next(StackFrame* frame) noexcept;
  // Once Next has returned false.
  WalkEnd end() const noexcept;

 private:
  alignas(std::max_align_t) unsigned char state_[1536];
};

}  // namespace tickwalk

#endif  // TICKWALK_FRAME_ITERATOR_H_
