#ifndef TICKWALK_RECORD_RECORD_H_
#define TICKWALK_RECORD_RECORD_H_

#include <string>
#include <vector>

#include "tickwalk/profiler.h"
#include "views/console.h"

namespace tickwalk::internal {

struct RecordRequest {
  std::vector<std::string> command;
  int process = 0;  // One that is running, in place of a command.
  std::vector<std::string> outputs = {"tickwalk.pb.gz"};
  ProfilerOptions options;
  // In seconds. The last two are 0 if not wanted.
  double delay = 0;
  double duration = 0;
  double every = 0;
  bool is_outside = false;  // Even where the agent could be used.
  bool uses_ptrace = false;
  bool wants_kernel_frames = false;
  bool keeps_arguments = false;
  bool starts_paused = false;
  bool waits_for_descendants = false;
  bool is_quiet = false;
};

// Tells the console of any error, and returns the status to exit with. If a
// signal ended the program, it ends this process with the same.
int RunRecord(const RecordRequest& request, Console& console);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_RECORD_H_
