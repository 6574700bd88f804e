#include "tickwalk/frame_iterator.h"

#include <new>

#include "platform/memory.h"
#include "platform/thread.h"
#include "unwind/mixed_walker.h"

namespace tickwalk {

using namespace internal;

namespace {

struct State {
  State(const RegisterState& registers, const WalkOptions& options)
      : walker(registers, FindThreadRecord(SampledThreadKey()), options,
               libraries) {}

  LibraryMarks::Mark marks[LibraryMarks::kCapacity];
  LibraryList libraries = {marks};
  MixedWalker walker;
};

}  // namespace

FrameIterator::FrameIterator(const RegisterState& registers,
                             const WalkOptions& options) noexcept {
  static_assert(sizeof(State) <= sizeof state_);
  new (state_) State(registers, options);
}

FrameIterator::~FrameIterator() {
  std::launder(reinterpret_cast<State*>(state_))->~State();
}

bool FrameIterator::Next(StackFrame* frame) noexcept {
  MarkInitialized(frame, sizeof *frame);
  return std::launder(reinterpret_cast<State*>(state_))->walker.Next(frame);
}

WalkEnd FrameIterator::end() const noexcept {
  return std::launder(reinterpret_cast<const State*>(state_))->walker.end();
}

}  // namespace tickwalk
