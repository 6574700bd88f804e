#ifndef TICKWALK_RECORD_RECORD_H_
#define TICKWALK_RECORD_RECORD_H_

#include <string>
#include <vector>

#include "tickwalk/profiler.h"
#include "views/console.h"

namespace tickwalk::internal {

// Takes a recording's profiles, in place of files.
class RecordViewer {
 public:
  // On the thread that names them.
  virtual void Show(const Profile& profile) = 0;
  // At least every 50 ms. Returns whether to go on.
  virtual bool Poll() = 0;
  // After the last profile. The command may then die of its program's signal.
  virtual void Close() = 0;

 protected:
  ~RecordViewer() = default;
};

struct RecordRequest {
  std::vector<std::string> command;
  std::vector<int> processes;  // Those that are running, in place of a command.
  RecordViewer* viewer = nullptr;
  std::vector<std::string> outputs = {"tickwalk.pb.gz"};
  ProfilerOptions options;
  std::string push_url;
  std::string unsent_folder = "tickwalk-unsent";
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
