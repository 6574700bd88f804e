#ifndef TICKWALK_OUTSIDE_PERF_DECODER_H_
#define TICKWALK_OUTSIDE_PERF_DECODER_H_

#include <string_view>

#include "ledger/run_account.h"
#include "outside/guest_readers.h"
#include "outside/outside_reporter.h"
#include "outside/perf_records.h"

namespace tickwalk::internal {

// Turns the kernel's records into events. It must get them in order of time.
class PerfDecoder {
 public:
  // What the owner of the events may want to act on.
  struct Findings {
    std::vector<uint64_t> ended_processes;
    bool has_lost_tasks = false;  // Some starts, ends or mappings are unknown.
    bool has_deep_stacks = false;
    uint64_t shallow_stacks = 0;
    // Of processes with a guest that can be read.
    uint64_t guest_ticks = 0;
    uint64_t ticks_lacking_guest_frames = 0;
  };

  PerfDecoder(Nanos period, OutsideReporter& reporter)
      : period_(period), reporter_(reporter) {}

  void set_ticks_in_kernel(bool is_so) { ticks_in_kernel_ = is_so; }
  // `is_of_samples` says that its ring holds only those. A sample comes with
  // what a reader made of it, if one did.
  void Decode(std::string_view record, bool is_of_samples,
              std::optional<GuestRead> read = {});
  // For a thread that was running before it had events.
  void NoteOnCpu(ThreadId thread, TimePoint time);
  // The record that ends the thread's turn on a CPU may be lost, so nothing
  // after `time` is known to be of that turn.
  void ForgetTurn(ThreadId thread, TimePoint time);
  // Forgets the time before this, in which sampling was off or records were
  // lost.
  void Restart(TimePoint time);
  // Charges all time up to this.
  void Flush(TimePoint time);
  // Charges a few of the threads that often sleep for what that has cost them.
  void WalkSleepers(TimePoint now);
  // As in RunAccount.
  Nanos StartInterval(ThreadId thread, TimePoint time);
  // A thread that is in a long system call, and whose caller is worth a search
  // now. Or 0.
  ThreadId ChooseThreadToSearch(TimePoint now);

  Findings findings;

 private:
  struct Run;

  Run& RunOf(ThreadId thread);
  void WriteEntries(ThreadId thread);
  void EndCheck(ThreadId thread, TimePoint still_until);
  void EndRun(ThreadId thread, TimePoint time);
  void AddSwitch(const RecordHead& head);
  WalkedStack Walk(const RecordHead& head, const PerfSample& sample,
                   std::optional<GuestRead>& read);
  void AddTick(const RecordHead& head, const PerfSample& sample,
               std::optional<GuestRead> read);
  void AddTask(const TaskRecord& task, ThreadId creator);
  void EndTask(const TaskRecord& task, TimePoint time);
  void Rename(const TaskRecord& task, const RecordHead& head);

  const Nanos period_;
  OutsideReporter& reporter_;
  bool ticks_in_kernel_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_OUTSIDE_PERF_DECODER_H_
