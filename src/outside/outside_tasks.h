#ifndef TICKWALK_OUTSIDE_OUTSIDE_TASKS_H_
#define TICKWALK_OUTSIDE_OUTSIDE_TASKS_H_

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "process/outside_walk.h"
#include "record/process_tree.h"
#include "sampling/wait_watcher.h"
#include "session/aggregator.h"

namespace tickwalk::internal {

// The processes and threads that are sampled from outside. A source tells it of
// their changes and ticks, and it does for them what an agent would.
class OutsideTasks {
 public:
  struct Thread {
    uint64_t process = 0;
    std::string name;
    Nanos owed_runnable_time{};
  };
  struct Process {
    ProcessCode code;
    std::string arguments;  // Empty until they have been read.
    std::string command;    // What the profile shows of them.
    std::set<ThreadId> threads;
    // The first is the present one. A stack keeps the one that it was walked
    // in, and so its names, for a few changes of the code.
    std::deque<uint32_t> images;
    bool is_described = false;      // To the process tree, as it is now.
    bool has_agent_mapped = false;  // It may not be sampling.
  };

  OutsideTasks(const SamplingPlan& plan, ProcessTree& tree,
               Aggregator& aggregator)
      : plan_(plan),
        tree_(tree),
        aggregator_(aggregator),
        walker_(plan.max_frames, plan.unwinder != Unwinder::kFramePointer) {}

  // Reads a process's code and command line from /proc, through any thread.
  void ReadProcess(uint64_t process, ThreadId through);
  void Fork(uint64_t parent, uint64_t child);
  void Exec(uint64_t process, std::string_view name);
  void AddMapping(uint64_t process, ThreadId through,
                  const CodeMapping& mapping);
  // With `is_new`, it began after sampling did.
  void AddThread(uint64_t process, ThreadId thread, std::string name,
                 bool is_new);
  void RenameThread(ThreadId thread, std::string_view name);
  // A process ends with its last thread.
  void EndThread(ThreadId thread);
  // For a process that runs on, though the source has lost it.
  void NoteDropped(uint64_t process) { dropped_.push_back(process); }
  std::vector<uint64_t> TakeDropped() { return std::exchange(dropped_, {}); }

  const std::unordered_map<ThreadId, Thread>& threads() const {
    return threads_;
  }
  const std::map<uint64_t, Process>& processes() const { return processes_; }
  // Whether any process, known or not, has a language runtime loaded.
  bool HasGuest(uint64_t process);
  // Null unless the thread is known, and no agent samples it.
  Process* SampledProcessOf(ThreadId thread);

  // These are for a thread that has such a process.
  WalkedStack Walk(ThreadId thread, Snapshot snapshot);
  WalkedStack WalkStill(ThreadId thread, const RegisterFile& registers);

  void Write(ThreadId thread, const WalkedStack& stack, TimePoint end,
             Charge charge);
  void WriteLoss(uint64_t samples);
  void OweRunnableTime(ThreadId thread, Nanos time) noexcept;
  Nanos TakeOwedTime(ThreadId thread) noexcept;

  void set_sampling(bool is_on) { is_sampling_ = is_on; }
  WaitWatcher& watcher() { return watcher_; }
  bool has_written() const { return has_written_; }
  // Each is given once for each profile.
  void Warn(const std::string& warning) { warnings_.insert(warning); }
  std::set<std::string> TakeWarnings() { return std::exchange(warnings_, {}); }

 private:
  void StartImage(uint64_t id, Process& process);
  uint32_t DescribeImage(ThreadId thread);
  void SetArguments(Process& process, ThreadId through, std::string arguments);
  void CompleteCommand(uint64_t id, Process& process);

  const SamplingPlan& plan_;
  ProcessTree& tree_;
  Aggregator& aggregator_;
  ModuleStore store_;
  OutsideWalker walker_;
  std::map<uint64_t, Process> processes_;
  std::unordered_map<ThreadId, Thread> threads_;
  std::vector<uint64_t> dropped_;
  std::set<std::string> warnings_;
  bool is_sampling_ = false;
  bool has_written_ = false;
  WaitWatcher watcher_;  // Last, since it writes as it is destroyed.
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_OUTSIDE_TASKS_H_
