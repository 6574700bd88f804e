#ifndef TICKWALK_RECORD_RUNNING_PROCESS_H_
#define TICKWALK_RECORD_RUNNING_PROCESS_H_

#include "record/subject.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// A process that the command did not start. It gets none of the command's
// signals, and an interrupt ends only the recording.
class RunningProcess final : public Subject {
 public:
  // Fails if there is no such process, or this user may not look at it.
  Status Find(pid_t id);

  bool WaitUntil(TimePoint deadline) override;
  int PassOnEnd() override { return 0; }

 private:
  TimePoint next_look_;
  bool has_ended_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_RUNNING_PROCESS_H_
