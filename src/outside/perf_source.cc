// The kernel copies a thread's registers and stack at each tick. Its records of
// context switches tell how long the thread has run, which is the tick's
// weight.
#include <algorithm>
#include <queue>

#include "outside/inherited_events.h"
#include "outside/outside_source.h"
#include "outside/perf_records.h"
#include "outside/system_time.h"

namespace tickwalk::internal {
namespace {

class PerfSource final : public OutsideSource {
 public:
  PerfSource(const SamplingPlan& plan, OutsideTasks& tasks)
      : period_(plan.detuned_period()), tasks_(tasks) {}

  Status Open(const SamplingPlan& plan, bool wants_kernel_frames) {
    Status status = events_.Open(plan, wants_kernel_frames);
    if (!status.ok() || !wants_kernel_frames || events_.ticks_in_kernel())
      return status;
    return {StatusCode::kUnsupported,
            "--kernel needs root, CAP_PERFMON, or `sysctl "
            "kernel.perf_event_paranoid=1`"};
  }

  Status Attach(uint64_t process) override {
    // A thread that starts meanwhile may or may not inherit events, so it gets
    // its own. If it then has both, each tick just weighs half as much.
    constexpr int kRounds = 3;
    constexpr size_t kManyThreads = 64;
    events_.CloseEnded();
    for (int round = 0; round < kRounds; ++round) {
      const std::vector<uint64_t> threads = ListThreadsOf(process);
      for (const ThreadId thread : threads) {
        const auto status = tasks_.threads().contains(thread)
                                ? std::nullopt
                                : ReadThreadStatus(thread);
        if (!status || status->state == 'Z') continue;
        if (Status attached =
                events_.Attach(thread, threads.size() < kManyThreads);
            !attached.ok())
          return attached;
        tasks_.AddThread(process, thread, status->name,
                         /*is_new=*/false);
        // No record will say that it is on a CPU already.
        if (status->state == 'R') RunOf(thread).since = Clock::now();
      }
    }
    if (tasks_.processes().contains(process))
      tasks_.ReadProcess(process, process);
    return {};
  }

  bool follows_children() const override { return true; }

  void SetSampling(bool is_on) override {
    events_.SetSampling(is_on);
    counts_from_ = Clock::now();
  }

  Nanos Poll() override {
    EndSearch();
    const TimePoint now = Clock::now();
    ReadRecordsUntil(now);
    FindDropped();
    if (events_.is_sampling() && !events_.ticks_in_kernel())
      SearchForCaller(now);
    if (std::exchange(has_lost_tasks_, false)) CatchUp();
    return std::min<Nanos>(
        period_ * static_cast<int64_t>(events_.capacity()) / 3,
        std::chrono::milliseconds(20));
  }

  void Flush() override {
    EndSearch();
    const TimePoint now = Clock::now();
    ReadRecordsUntil(now);
    for (auto& [thread, run] : runs_) FlushRun(run, now);
  }

  bool stops_threads() const override { return false; }
  std::string Describe() override { return "perf events from outside"; }

 private:
  // A thread's time on a CPU since its last tick.
  struct Run {
    Run(ThreadId thread, Nanos period, OutsideTasks& tasks)
        : system_time(thread, period, tasks) {}

    std::optional<TimePoint> since;  // Set while it is on a CPU.
    Nanos before{};                  // Its earlier turns.
    TimePoint last_seen;
    bool is_preempted = false;  // Often by the command itself.
    bool has_ticked = false;
    SystemTime system_time;
  };

  // A thread that is mostly in the kernel gets few ticks in user code. Ask for
  // an extra one, to learn its caller.
  void SearchForCaller(TimePoint now) {
    for (auto& [thread, run] : runs_) {
      if ((run.since || run.is_preempted) && Advance(run, now) >= 8 * period_ &&
          tasks_.SampledProcessOf(thread) != nullptr &&
          run.system_time.WantsCaller(now)) {
        search_ = events_.TickSoon(thread);
        return;
      }
    }
  }

  // Only the search's first tick counts.
  void EndSearch() {
    const std::string_view found = search_ ? search_->Front() : "";
    std::vector<uint64_t> words(found.size() / sizeof(uint64_t));
    const std::string_view record(
        reinterpret_cast<char*>(words.data()),
        found.copy(reinterpret_cast<char*>(words.data()), found.size()));
    search_.reset();
    const RecordHead head = ParseHead(record);
    if (record.empty() || head.type != PERF_RECORD_SAMPLE) return;
    ReadRecordsUntil(head.time);
    AddTick(head, ParseSample(record));
  }

  // At the exec of a set-id program the kernel drops a process's events, and
  // reports that as its end.
  void FindDropped() {
    for (const uint64_t process : std::exchange(ended_, {})) {
      const std::optional<TaskStatus> status = ReadThreadStatus(process);
      if (status && !status->is_exiting && !tasks_.threads().contains(process))
        tasks_.NoteDropped(process);
    }
  }

  // Each ring is in order of time, so merging them gives the true order.
  void ReadRecordsUntil(TimePoint end) {
    using Next = std::pair<TimePoint, size_t>;
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    const auto look = [&](size_t ring) {
      const std::string_view record = events_.rings()[ring]->Front();
      if (const TimePoint time = ParseHead(record).time;
          !record.empty() && time <= end)
        queue.emplace(time, ring);
    };
    for (size_t ring = 0; ring < events_.rings().size(); ++ring) look(ring);
    while (!queue.empty()) {
      const size_t ring = queue.top().second;
      queue.pop();
      Handle(events_.rings()[ring]->Front(), ring);
      events_.rings()[ring]->Pop();
      look(ring);
    }
  }

  void Handle(std::string_view record, size_t ring) {
    const RecordHead head = ParseHead(record);
    const bool is_of_samples = events_.IsForSamples(ring);
    switch (head.type) {
      case PERF_RECORD_SAMPLE:
        return AddTick(head, ParseSample(record));
      case PERF_RECORD_SWITCH:
        return AddSwitch(head);
      case PERF_RECORD_MMAP2:
        if (tasks_.threads().contains(head.thread))
          tasks_.AddMapping(head.process, head.thread, ParseMapping(record));
        return;
      case PERF_RECORD_FORK:
        return AddTask(ParseTask(record), head.thread);
      case PERF_RECORD_EXIT:
        return EndTask(ParseTask(record), head.time);
      case PERF_RECORD_COMM:
        return Rename(ParseTask(record), head);
      case PERF_RECORD_LOST:
        if (is_of_samples) tasks_.WriteLoss(ParseLoss(record));
        has_lost_tasks_ |= !is_of_samples;
        counts_from_ = head.time;
        return;
    }
  }

  void AddTask(const TaskRecord& task, ThreadId creator) {
    // The end of an earlier thread with this id may have been lost.
    tasks_.EndThread(task.thread);
    runs_.erase(task.thread);
    if (task.process != task.parent) tasks_.Fork(task.parent, task.process);
    const auto known = tasks_.threads().find(creator);
    tasks_.AddThread(task.process, task.thread,
                     known != tasks_.threads().end() ? known->second.name : "?",
                     /*is_new=*/true);
  }

  void EndTask(const TaskRecord& task, TimePoint time) {
    if (const auto run = runs_.find(task.thread); run != runs_.end()) {
      if (!run->second.has_ticked && Advance(run->second, time) >= period_)
        ++unseen_threads_;
      FlushRun(run->second, time);
      runs_.erase(run);
    }
    tasks_.EndThread(task.thread);
    if (task.thread == task.process) ended_.push_back(task.process);
  }

  void Rename(const TaskRecord& task, const RecordHead& head) {
    if ((head.flags & PERF_RECORD_MISC_COMM_EXEC) == 0)
      return tasks_.RenameThread(task.thread, task.name);
    if (const auto run = runs_.find(task.thread); run != runs_.end()) {
      FlushRun(run->second, head.time);
      runs_.erase(run);
    }
    tasks_.Exec(task.process, task.name);
    Run& run = RunOf(task.thread);
    run.since = run.last_seen = head.time;
  }

  // Some starts, ends or mappings are unknown, so /proc has to tell.
  void CatchUp() {
    std::vector<ThreadId> ended;
    for (const auto& [thread, known] : tasks_.threads()) {
      if (!ReadThreadStatus(thread)) ended.push_back(thread);
    }
    for (const ThreadId thread : ended) {
      tasks_.EndThread(thread);
      runs_.erase(thread);
    }
    for (const auto& [id, process] : tasks_.processes())
      tasks_.ReadProcess(id, id);
  }

  Run& RunOf(ThreadId thread) {
    return runs_.try_emplace(thread, thread, period_, tasks_).first->second;
  }

  // Brings `before` up to `time`, and returns it.
  Nanos Advance(Run& run, TimePoint time) const {
    if (std::exchange(run.last_seen, time) < counts_from_) run.before = {};
    if (run.since)
      run.before += std::max<Nanos>(
          time - std::max(*std::exchange(run.since, time), counts_from_), {});
    return run.before;
  }

  void AddSwitch(const RecordHead& head) {
    if (!tasks_.threads().contains(head.thread)) return;
    Run& run = RunOf(head.thread);
    const bool is_out = (head.flags & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    run.is_preempted = (head.flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    if (!is_out) run.since.reset();
    Advance(run, head.time);
    run.since = is_out ? std::nullopt : std::optional(head.time);
  }

  // Under two periods may be user time whose tick is still to come.
  void FlushRun(Run& run, TimePoint time) {
    const bool has_gap =
        Advance(run, time) >= 2 * period_ && !events_.ticks_in_kernel();
    run.system_time.Flush(time,
                          has_gap ? std::exchange(run.before, {}) : Nanos());
  }

  void AddTick(const RecordHead& head, const PerfSample& sample) {
    if (sample.has_other_word_size)
      tasks_.Warn(
          "a process of another word size was not sampled. Record it with a "
          "build of tickwalk for its own");
    if (!sample.registers) return;
    if (!tasks_.threads().contains(head.thread)) AddUnannounced(head);
    OutsideTasks::Process* process = tasks_.SampledProcessOf(head.thread);
    if (process == nullptr) return;
    const uintptr_t sp = sample.registers->Get(Cpu::kSp).value_or(0);
    const size_t size = sp % kWordSize == 0 ? sample.stack.size() : 0;
    WalkedStack stack =
        tasks_.Walk(head.thread, {*sample.registers,
                                  {{sp, sp + size}, sample.stack.data()},
                                  sample.frame_chain});
    ChooseCopySize(stack, sample);
    AddKernelFrames(sample.kernel_frames, stack);

    Run& run = RunOf(head.thread);
    Advance(run, head.time);
    Nanos weight = run.since ? std::exchange(run.before, {}) : period_;
    run.since = head.time;
    if (!events_.ticks_in_kernel()) {
      const Nanos gap =
          weight -
          weight / std::max<int64_t>((weight + period_ / 2) / period_, 1);
      weight -= gap;
      run.system_time.AddTick(
          stack, process->code.FollowsSystemCall(sample.registers->pc),
          head.time - weight, gap);
      // A short thread whose only tick fell in the kernel is most like another.
      if (!run.has_ticked)
        weight += std::exchange(unseen_threads_, 0) * period_;
    }
    run.has_ticked = true;
    const bool is_in_kernel =
        (head.flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    tasks_.Write(
        head.thread, stack, head.time,
        {weight, is_in_kernel ? ThreadState::kSystem : ThreadState::kUser});
  }

  // The record of its start was lost.
  void AddUnannounced(const RecordHead& head) {
    const std::optional<TaskStatus> status = ReadThreadStatus(head.thread);
    if (!status || status->state == 'Z') return;
    tasks_.AddThread(head.process, head.thread, status->name, /*is_new=*/false);
    tasks_.ReadProcess(head.process, head.thread);
  }

  // Copies get shorter after a long run of shallow stacks, until one is cut.
  void ChooseCopySize(const WalkedStack& stack, const PerfSample& sample) {
    constexpr int kLongRun = 1000;
    const bool is_cut =
        stack.end > WalkEnd::kFrameLimit && sample.fills_its_room;
    if (is_cut || stack.bytes_used > InheritedEvents::kShortCopy / 2) {
      has_deep_stacks_ = true;
    } else if (shallow_stacks_ < kLongRun) {
      ++shallow_stacks_;
    }
    events_.SetShortCopies(!has_deep_stacks_ && shallow_stacks_ == kLongRun);
  }

  static void AddKernelFrames(std::span<const uint64_t> frames,
                              WalkedStack& stack) {
    // Each is marked like a signal's frame, so that the pc that follows the
    // last is not taken for a return address.
    stack.kinds.insert(stack.kinds.begin(), frames.size(), FrameKind::kSignal);
    stack.frames.insert(stack.frames.begin(), frames.size(), nullptr);
    for (size_t i = 0; i < frames.size(); ++i)
      stack.frames[i] =
          ToPointer(static_cast<uintptr_t>(frames[i]) - (i > 0 ? 1 : 0));
  }

  const Nanos period_;
  OutsideTasks& tasks_;
  InheritedEvents events_;
  std::unique_ptr<PerfRing> search_;  // It lasts from one poll to the next.
  std::vector<uint64_t> ended_;       // Processes, since the last poll.
  std::unordered_map<ThreadId, Run> runs_;
  // Sampling was off before this, or records were lost.
  TimePoint counts_from_;
  int unseen_threads_ = 0;
  int shallow_stacks_ = 0;
  bool has_deep_stacks_ = false;
  bool has_lost_tasks_ = false;
};

}  // namespace

Status OpenPerfSource(const SamplingPlan& plan, bool wants_kernel_frames,
                      OutsideTasks& tasks,
                      std::unique_ptr<OutsideSource>* source) {
  auto opened = std::make_unique<PerfSource>(plan, tasks);
  Status status = opened->Open(plan, wants_kernel_frames);
  if (status.ok()) *source = std::move(opened);
  return status;
}

}  // namespace tickwalk::internal
