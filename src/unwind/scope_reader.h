#ifndef TICKWALK_UNWIND_SCOPE_READER_H_
#define TICKWALK_UNWIND_SCOPE_READER_H_

#include <cstdint>

#include "base/thread_record.h"
#include "tickwalk/scopes.h"
#include "tickwalk/tick_sample.h"

namespace tickwalk::internal {

// A stopped thread's live scopes. Signal-safe.
class ScopeReader {
 public:
  // What they say as a whole.
  struct Summary {
    VmState state = VmState::kNone;
    void* callback = nullptr;
    const Simulator* simulator = nullptr;
    const ScopeRecord* outermost_entry = nullptr;
    bool has_frames = false;  // Some of them take a place in the stack.
  };

  ScopeReader(ThreadRecord* thread, uintptr_t sp) : thread_(thread), sp_(sp) {
    if (thread == nullptr) return;
    depth_ = thread->scopes.depth.load(std::memory_order_relaxed);
    records_ = thread->scopes.records.load(std::memory_order_acquire);
  }

  bool empty() const { return depth_ == 0; }
  Summary Summarize() const noexcept;
  void CopyLabels(SampleLabels* labels, bool with_spans = true) const noexcept;
  // Reads from a live scope's own object.
  static bool CopyFromSubject(const ScopeRecord& record, void* to,
                              size_t size) noexcept;

  // The next live one outward from `inner`, or the innermost. Null at the end.
  const ScopeRecord* Next(const ScopeRecord* inner = nullptr) const noexcept;

  // Whether the scope was made by a frame that lies below `address`.
  bool IsBelow(const ScopeRecord& record, uintptr_t address) const {
    return record.position < address &&
           thread_->stack.Contains(record.position) ==
               thread_->stack.Contains(address - 1);
  }

 private:
  bool IsLive(const ScopeRecord& record) const;

  ThreadRecord* thread_;
  uintptr_t sp_;
  const ScopeRecord* records_ = nullptr;
  uintptr_t depth_ = 0;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_UNWIND_SCOPE_READER_H_
