// A guest's frames are not on the stack that the kernel copies, so they must be
// read from the process before the thread moves on. Each CPU has a reader,
// which sleeps until a tick falls on that CPU. Waking it pre-empts the very
// thread that ticked, so the scheduler holds that thread still while it is
// read. Nothing is stopped, signalled or traced: if the command is suspended or
// killed, the thread just runs again.
//
// Nothing guarantees the pre-emption, so each read is checked afterwards. See
// stillness_check.h.
#ifndef TICKWALK_OUTSIDE_GUEST_READERS_H_
#define TICKWALK_OUTSIDE_GUEST_READERS_H_

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "outside/inherited_events.h"
#include "outside/perf_records.h"
#include "process/outside_walk.h"

namespace tickwalk::internal {

struct GuestRead {
  std::shared_ptr<const ProcessCode> code;  // That it was walked with.
  WalkedStack stack;
  TimePoint start;
  TimePoint end;
};

// One thread calls it. It starts no reader until a process has a guest.
class GuestReaders {
 public:
  // By process, from ProcessCode::Share. It is null if there is nothing to
  // read.
  using Processes = std::map<uint64_t, std::shared_ptr<ProcessCode>>;

  GuestReaders(const SamplingOptions& plan, const InheritedEvents& events,
               RuleBoard& rules);
  ~GuestReaders();

  // Returns whether they differ from the last ones. A tick of any other process
  // ends the command's wait.
  bool SetProcesses(Processes processes);
  // Until the next call, that CPU's reader also serves this ring. It may be
  // null.
  void SetExtraRing(size_t cpu_index, std::shared_ptr<const PerfRing> ring);
  // The read for a tick on that CPU. It waits until `deadline` at most.
  std::optional<GuestRead> Take(size_t cpu_index, const RecordHead& tick,
                                TimePoint deadline);
  // Whether a tick has fallen on a CPU where the command may not run.
  bool has_lacked_a_cpu() const { return has_lacked_a_cpu_; }

 private:
  class Reader;

  const SamplingOptions plan_;
  const InheritedEvents& events_;
  RuleBoard& rules_;
  std::shared_ptr<const Processes> processes_ = std::make_shared<Processes>();
  std::vector<std::unique_ptr<Reader>> readers_;  // One for each CPU, or none.
  bool has_lacked_a_cpu_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_GUEST_READERS_H_
