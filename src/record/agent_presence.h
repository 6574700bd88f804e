#ifndef TICKWALK_RECORD_AGENT_PRESENCE_H_
#define TICKWALK_RECORD_AGENT_PRESENCE_H_

#include <functional>
#include <optional>
#include <string>

#include "process/proc_files.h"
#include "record/agent/aside_reason.h"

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

// Whether an agent samples one process. The process is looked at once for each
// exec, and again only while its agent may yet start.
class AgentPresence {
 public:
  struct Setup {
    std::string memory_name;  // The shared memory's.
    AsideReason why_no_agent =
        AsideReason::kNone;  // Set if the command has left it out for all.
  };

  AgentPresence(uint64_t process, const Setup& setup)
      : process_(process), setup_(setup) {}

  // An agent has begun to sample, after exec or fork.
  void NoteStart() { is_sampling_ = true; }
  bool is_sampling() const { return is_sampling_; }
  // For an agent that has just said so.
  void NoteSteppedAside(AsideReason reason) { seen_.told_reason = reason; }
  // For when some agent has, but could not say which.
  void LookAgain() { seen_.is_settled &= !seen_.has_agent; }
  // Set once for each program that the process runs without an agent.
  // `note_starts` makes any calls of NoteStart that are due.
  std::optional<Absence> FindNewAbsence(
      const std::function<void()>& note_starts);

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

  std::optional<Absence> Look();
  std::optional<Absence> LookWithoutAgent() const;

  const uint64_t process_;
  const Setup& setup_;
  bool is_sampling_ = false;
  Seen seen_;
};

// Whether the process has other user or group ids than the command, or has
// gained capabilities. Nobody but root may then sample it.
bool HasOtherRights(uint64_t process);

}  // namespace tickwalk::internal

#endif  // TICKWALK_RECORD_AGENT_PRESENCE_H_
