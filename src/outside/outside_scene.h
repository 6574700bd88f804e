#ifndef TICKWALK_OUTSIDE_OUTSIDE_SCENE_H_
#define TICKWALK_OUTSIDE_OUTSIDE_SCENE_H_

#include "process/other_processes.h"
#include "sampling/wait_cause.h"

namespace tickwalk::internal {

// The process of a thread that is followed from outside.
class OutsideScene final : public WaitScene {
 public:
  OutsideScene(ThreadId thread, OtherProcesses& processes)
      : thread_(thread), processes_(processes) {}

  size_t Read(uintptr_t from, void* to, size_t size) noexcept override {
    return ReadMemory(thread_, from, to, size);
  }
  GuestList Guests() override {
    return processes_.CodeOf(process()).guests().List();
  }
  const LockFunctions* LockFunctionsAt(uintptr_t pc) override {
    return processes_.CodeOf(process()).LockFunctionsAt(pc);
  }
  ThreadId FindThread(uint32_t inner_id, bool may_be_in_other_process) override;
  uint64_t FindChild(uint32_t inner_id) override {
    return InnerIdOf(thread_) == thread_ ? inner_id : 0;
  }
  uint64_t process() override {
    return processes_.table().threads.at(thread_).process;
  }

 private:
  ThreadId InnerIdOf(ThreadId thread);

  const ThreadId thread_;
  OtherProcesses& processes_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_SCENE_H_
