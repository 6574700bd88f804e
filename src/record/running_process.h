#ifndef TICKWALK_RECORD_RUNNING_PROCESS_H_
#define TICKWALK_RECORD_RUNNING_PROCESS_H_

#include <vector>

#include "record/subject.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// Processes that the command did not start. They get none of the command's
// signals, and an interrupt ends only the recording.
class RunningProcess final : public Subject {
 public:
  // Fails if there is no such process, or this user may not look at it.
  // The first is the subject, and the recording lasts as long as any.
  Status Find(const std::vector<int>& ids);
  std::vector<uint64_t> other_ids() const;

  bool WaitUntil(TimePoint deadline) override;
  void Stop() override { NoteStop(SIGINT); }
  int PassOnEnd() override { return 0; }

 private:
  Status FindOne(pid_t id);

  std::vector<RunningProcess> others_;
  TimePoint next_look_;
  bool has_ended_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_RUNNING_PROCESS_H_
