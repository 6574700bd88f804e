#ifndef TICKWALK_RECORD_PROGRAM_CHECK_H_
#define TICKWALK_RECORD_PROGRAM_CHECK_H_

#include <string>

#include "tickwalk/status.h"

namespace tickwalk::internal {

// Finds the program as a shell would. Fails with kIoError if there is none, and
// with kUnsupported if it cannot be run or sampled.
Status FindProgram(const std::string& name, std::string* path);

// Whether the program, or a script's interpreter, cannot have the agent.
// Nothing can be preloaded into a static one, and some runtimes have their own
// rules for signals.
bool NeedsOutsideSampling(const std::string& path);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_PROGRAM_CHECK_H_
