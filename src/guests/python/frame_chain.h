#ifndef TICKWALK_GUESTS_PYTHON_FRAME_CHAIN_H_
#define TICKWALK_GUESTS_PYTHON_FRAME_CHAIN_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "guests/python/objects.h"

namespace tickwalk::internal {

// One thread state's frames, innermost first. They come in runs, one for each
// native call of the interpreter, and each run has a record on the native
// stack. Signal-safe.
class PythonFrameChain {
 public:
  struct Link {
    uintptr_t code = 0;  // 0 for one that only ends a run.
    uintptr_t instruction = 0;
    uint32_t copy_index = 0;
    uintptr_t run_record = 0;  // Set if a run ends here.
  };

  PythonFrameChain(const PythonLayout& layout, GuestMemory& memory,
                   uintptr_t thread_state, AddressRange native_stack,
                   int max_steps = 4000)
      : layout_(layout),
        memory_(memory),
        native_stack_(native_stack),
        frame_(memory.ReadWord(thread_state + layout.thread_frame)),
        steps_left_(max_steps) {
    if (layout.minor_version == 11) StartRun(frame_);
    if (layout.minor_version == 12) frame_ = ReaderOf(frame_).Read(frame_);
  }

  bool Next(Link* link) noexcept {
    if (frame_ == 0 || --steps_left_ < 0 || !CopyFrame()) return false;
    const size_t start = frame_ - window_range_.begin;
    // From 3.14 the low bits say how the reference is counted.
    *link = {window_.At(start + layout_.frame_code) & ~uintptr_t{3},
             window_.At(start + layout_.frame_instruction),
             layout_.frame_copy_index != 0
                 ? window_.At<uint32_t>(start + layout_.frame_copy_index)
                 : 0};
    const uintptr_t address =
        std::exchange(frame_, window_.At(start + layout_.frame_previous));
    const auto owner = window_.At<uint8_t>(start + layout_.frame_owner);
    constexpr uint8_t kOwnedByNativeStack = 3;
    if (layout_.minor_version == 11 && owner != 0) {
      link->run_record = run_record_;
      StartRun(ReaderOf(run_record_).Read(run_record_ + 2 * kWordSize));
    } else if (owner >= kOwnedByNativeStack) {
      *link = {.run_record = address};
    }
    return true;
  }
  bool is_out_of_steps() const { return steps_left_ < 0; }
  // Whether Next has failed only since there are no more.
  bool is_at_end() const { return frame_ == 0; }

 private:
  // The thread's own stack can be read in place. Any other copy is a system
  // call.
  GuestReader ReaderOf(uintptr_t address) const {
    return {memory_, native_stack_.Contains(address)
                         ? GuestReader::Access::kHeld
                         : GuestReader::Access::kAny};
  }

  // Callers' frames mostly lie just below, so one copy serves several. They do
  // not count as held, since at exit Python frees those of other threads.
  bool CopyFrame() {
    const size_t size = layout_.frame_owner + 1;
    if (window_range_.Contains(frame_, size)) return true;
    const size_t below =
        std::min<size_t>(frame_ % kMinPageSize, sizeof window_ - size);
    if (!ReaderOf(frame_).Copy(frame_ - below, window_.bytes, below + size))
      return false;
    window_range_ = {frame_ - below, frame_ + size};
    return true;
  }

  // In 3.11 the record is a _PyCFrame: a flag, the run's innermost frame and
  // the next record.
  void StartRun(uintptr_t record) {
    run_record_ = record;
    frame_ = ReaderOf(record).Read(record + kWordSize);
  }

  const PythonLayout& layout_;
  GuestMemory& memory_;
  const AddressRange native_stack_;
  uintptr_t frame_;
  uintptr_t run_record_ = 0;
  int steps_left_;
  AddressRange window_range_;
  GuestRecord<1024> window_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_PYTHON_FRAME_CHAIN_H_
