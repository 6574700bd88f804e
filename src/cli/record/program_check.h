#ifndef TICKWALK_CLI_RECORD_PROGRAM_CHECK_H_
#define TICKWALK_CLI_RECORD_PROGRAM_CHECK_H_

#include <string>

#include "tickwalk/status.h"

namespace tickwalk::internal {

// Finds the program as a shell would. Fails with kIoError if there is none, and
// with kUnsupported if it cannot be run or would not load the agent.
Status FindProgram(const std::string& name, std::string* path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_CLI_RECORD_PROGRAM_CHECK_H_
