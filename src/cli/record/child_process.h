#ifndef TICKWALK_CLI_RECORD_CHILD_PROCESS_H_
#define TICKWALK_CLI_RECORD_CHILD_PROCESS_H_

#include <sys/types.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "tickwalk/status.h"

namespace tickwalk::internal {

// The recorded program. From Start on, signals sent to the command go to the
// program, so the command outlives it and can save the profile.
class ChildProcess {
 public:
  // `variables` are set on top of this process's own.
  Status Start(const std::string& path,
               const std::vector<std::string>& arguments,
               const std::map<std::string, std::string>& variables);
  pid_t id() const { return id_; }

  // Returns whether it has ended. It then stays a zombie, whose CPU time can
  // still be read.
  bool WaitUntil(TimePoint deadline) const;

  // Returns its exit status, or dies of the signal that it died of.
  int PassOnEnd() const;

 private:
  bool HasEnded(siginfo_t* end) const;
  bool HasHadAlready(const siginfo_t& signal) const;

  pid_t id_ = 0;
  sigset_t taken_ = {};
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_CHILD_PROCESS_H_
