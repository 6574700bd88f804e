#ifndef TICKWALK_ANALYSIS_THREAD_DUMP_H_
#define TICKWALK_ANALYSIS_THREAD_DUMP_H_

#include <optional>
#include <vector>

#include "model/profile_data.h"

namespace tickwalk::internal {

struct LiveThread {
  ThreadId id = 0;
  std::string name;
  uint64_t process = 0;
};

// Where each thread was at the end of a short wall-clock profile.
struct ThreadDump {
  struct Thread {
    ProfileData::Context context;
    std::optional<uint32_t> stack;  // Unset if it had no sample.
    // The threads, or the processes' first threads, that it waits for.
    std::vector<ThreadId> holders = {};
    bool is_holder_a_process = false;
  };

  // The process's own, and all in other processes that those wait for.
  std::map<ThreadId, Thread> threads;
  // In each, every thread has waited for the next throughout, and the last for
  // the first.
  std::vector<std::vector<ThreadId>> deadlocks;
};

// `data` has times.
ThreadDump MakeThreadDump(const ProfileData& data, uint64_t process,
                          const std::vector<LiveThread>& live);

}  // namespace tickwalk::internal

#endif  // TICKWALK_ANALYSIS_THREAD_DUMP_H_
