#ifndef TICKWALK_CLI_RECORD_H_
#define TICKWALK_CLI_RECORD_H_

#include <string>
#include <vector>

#include "tickwalk/profiler.h"

namespace tickwalk::internal {

struct RecordRequest {
  std::vector<std::string> command;
  std::vector<std::string> outputs = {"tickwalk.pb.gz"};
  ProfilerOptions options;
  // In seconds. The last two are 0 if not wanted.
  double delay = 0;
  double duration = 0;
  double every = 0;
  bool is_quiet = false;
};

// Prints its own errors, and returns the status to exit with. If a signal ended
// the program, it ends this process with the same.
int RunRecord(const RecordRequest& request);

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_H_
