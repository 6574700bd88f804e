#ifndef TICKWALK_RECORD_CHILD_PROCESS_H_
#define TICKWALK_RECORD_CHILD_PROCESS_H_

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "record/group_witness.h"
#include "record/subject.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// The recorded program. From Start on, signals sent to the command go to the
// program, so the command outlives it and can save the profile.
class ChildProcess final : public Subject {
 public:
  // `variables` are set on top of this process's own, less any that start with
  // `hidden_prefix`. The child waits for `prepare` before it calls exec, and
  // runs nothing if that fails.
  Status Start(const std::string& path,
               const std::vector<std::string>& arguments,
               const std::map<std::string, std::string>& variables,
               const char* hidden_prefix,
               const std::function<Status()>& prepare);

  // Returns whether it has ended. It then stays a zombie, whose CPU time can
  // still be read.
  bool WaitUntil(TimePoint deadline) override;

  void Stop() override { kill(id_, SIGTERM); }

  // Returns its exit status, or dies of the signal that it died of.
  int PassOnEnd() override;

 private:
  bool HasEnded(siginfo_t* end) const;
  bool HasHadAlready(const siginfo_t& signal);

  GroupWitness witness_;
  bool has_ended_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_CHILD_PROCESS_H_
