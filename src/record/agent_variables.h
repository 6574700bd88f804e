#ifndef TICKWALK_RECORD_AGENT_VARIABLES_H_
#define TICKWALK_RECORD_AGENT_VARIABLES_H_

#include <map>
#include <string>

#include "tickwalk/status.h"

namespace tickwalk::internal {

// The environment variables that load the agent into a program. `recording`
// leads it to the shared memory.
Status MakeAgentVariables(const std::string& recording, bool wraps_heap,
                          std::map<std::string, std::string>* variables);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_VARIABLES_H_
