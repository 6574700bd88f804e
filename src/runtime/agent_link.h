#ifndef TICKWALK_RUNTIME_AGENT_LINK_H_
#define TICKWALK_RUNTIME_AGENT_LINK_H_

namespace tickwalk::internal {

// Under `tickwalk record`, tells the agent that this copy of tickwalk has
// scopes or generated code. It acts once. sampling/linked_runtime.cc defines
// it, since it hands over the walker. Not signal-safe.
void LinkWithAgent() noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RUNTIME_AGENT_LINK_H_
