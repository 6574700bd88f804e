// Arguments often hold passwords and tokens, and profiles get shared. So by
// default a process is shown as its program, and those arguments that name a
// file.
#ifndef TICKWALK_PROCESS_SHOWN_COMMAND_H_
#define TICKWALK_PROCESS_SHOWN_COMMAND_H_

#include <string>
#include <string_view>

namespace tickwalk::internal {

// How the command can reach a process's files.
struct ProcessPlace {
  std::string root;     // It goes before an absolute path.
  std::string folder;   // The current one. Empty if it is not known.
  std::string program;  // The path of the file that runs.
};

// `arguments` each end in a NUL. Both results are cut to 4 KiB.
std::string ShowFilesOnly(std::string_view arguments,
                          const ProcessPlace& place);
std::string ShowAllArguments(std::string_view arguments);

}  // namespace tickwalk::internal

#endif  // TICKWALK_PROCESS_SHOWN_COMMAND_H_
