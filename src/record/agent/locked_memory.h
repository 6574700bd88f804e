#ifndef TICKWALK_RECORD_AGENT_LOCKED_MEMORY_H_
#define TICKWALK_RECORD_AGENT_LOCKED_MEMORY_H_

#include <pthread.h>

namespace tickwalk::internal {

// mlockall, as if the agent were not there. The real one counts all that is
// mapped against the host's limit, which is often no more than the agent maps.
int LockHostMemory(int (*lock_all)(int flags), int flags) noexcept;

// For the one thread that the agent may start.
void NoteOwnThread(pthread_t thread) noexcept;

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_LOCKED_MEMORY_H_
