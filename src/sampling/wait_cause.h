#ifndef TICKWALK_SAMPLING_WAIT_CAUSE_H_
#define TICKWALK_SAMPLING_WAIT_CAUSE_H_

#include "base/awaited.h"
#include "guests/guest.h"
#include "ledger/thread_view.h"
#include "sampling/library_locks.h"

namespace tickwalk::internal {

// The process of a waiting thread, which may be this one.
class WaitScene : public GuestMemory {
 public:
  virtual size_t Read(uintptr_t from, void* to, size_t size) noexcept = 0;
  virtual GuestList Guests() = 0;
  // For a thread that waits at `pc`. It may be null.
  virtual const LockFunctions* LockFunctionsAt(uintptr_t pc) = 0;

  // A process's memory and calls have the ids of its own namespace. These give
  // the id that tickwalk knows, or 0 if there is no such thread or child.
  virtual ThreadId FindThread(uint32_t inner_id,
                              bool may_be_in_other_process) = 0;
  virtual uint64_t FindChild(uint32_t inner_id) = 0;
  virtual uint64_t process() = 0;

  bool Copy(uintptr_t from, void* to, size_t size) noexcept final {
    return Read(from, to, size) == size;
  }

 protected:
  ~WaitScene() = default;
};

// What one wait is for, and how to find its holder. Not signal-safe.
class WaitCause {
 public:
  WaitCause() = default;
  // `stack.places` may be null if the process has no guest.
  WaitCause(WaitScene& scene, const ThreadWait& wait, const NativeStack& stack);

  const Awaited& awaited() const { return awaited_; }
  // The holder of a file is left to the session, which knows the other
  // processes.
  HolderSighting LookForHolder(WaitScene& scene) const noexcept;

 private:
  void IdentifyFutex(WaitScene& scene, const WaitCall& call,
                     const NativeStack& stack);

  Awaited awaited_;
  Holder child_;
  LibraryLock lock_;
  // Set if `lock_` is only the address of that runtime's lock.
  Guest* guest_ = nullptr;
  bool is_shared_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_WAIT_CAUSE_H_
