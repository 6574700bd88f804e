#ifndef TICKWALK_RECORD_AGENT_PRESENCE_H_
#define TICKWALK_RECORD_AGENT_PRESENCE_H_

#include <map>
#include <optional>
#include <set>
#include <string>

#include "process/proc_files.h"
#include "record/agent/aside_reason.h"
#include "record/process_tree.h"

namespace tickwalk::internal {

// Why no agent samples a process.
struct Absence {
  // Completes "PROGRAM was not sampled: ...".
  const char* Explain() const;

  AsideReason reason = AsideReason::kNone;
  // These two are for programs that never could have had the agent.
  bool is_unfit_for_agent = false;
  bool is_another_users = false;
};

// Finds the processes that no agent samples. It looks at each once for each
// exec, and again only while its agent may yet start.
class AgentPresence {
 public:
  // `memory_name` is the shared memory's. `why_no_agent` is set if the command
  // has left the agent out for all.
  AgentPresence(ProcessTree& tree, std::string memory_name,
                AsideReason why_no_agent)
      : tree_(tree),
        memory_name_(std::move(memory_name)),
        why_no_agent_(why_no_agent) {}

  // Set once for each program that the process runs without an agent.
  std::optional<Absence> FindNewAbsence(uint64_t process);
  // For an agent that has just said so. Without an id, all get another look.
  void NoteSteppedAside(uint64_t process, AsideReason reason);
  void KeepOnly(const std::set<uint64_t>& processes);

 private:
  struct Seen {
    // Together these two change at an exec, even if addresses are not random.
    uint64_t stack_start = 0;
    std::string name = {};
    TimePoint since = Clock::now();
    bool is_settled = false;
    bool has_agent = false;
    AsideReason told_reason = AsideReason::kNone;
  };

  std::optional<Absence> Look(uint64_t process, Seen& seen);
  std::optional<Absence> LookWithoutAgent(uint64_t process,
                                          const Seen& seen) const;

  ProcessTree& tree_;
  const std::string memory_name_;
  const AsideReason why_no_agent_;
  std::map<uint64_t, Seen> seen_;
};

// Whether the process has other user or group ids than the command, or has
// gained capabilities. Nobody but root may then sample it.
bool HasOtherRights(uint64_t process);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_PRESENCE_H_
