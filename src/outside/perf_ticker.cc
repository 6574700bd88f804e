// The kernel copies a thread's registers and stack at each tick, and stops
// nothing.
#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "outside/inherited_events.h"
#include "outside/outside_ticker.h"
#include "outside/perf_decoder.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

// Unset if the thread has begun to end, since its last record may have been
// written by then.
std::optional<TaskStatus> ReadStatusIfLive(ThreadId thread) {
  std::optional<TaskStatus> status = ReadThreadStatus(thread);
  if (status && (status->is_exiting || status->state == 'Z')) status.reset();
  return status;
}

class PerfTicker final : public OutsideTicker {
 public:
  PerfTicker(const SamplingOptions& plan, OutsideReporter& reporter)
      : period_(plan.period),
        reporter_(reporter),
        decoder_(period_, reporter),
        readers_(plan, events_, reporter.processes().rules()) {}

  Status Open(const SamplingOptions& plan, bool wants_kernel_frames) {
    Status status = events_.Open(plan, wants_kernel_frames);
    switches_lost_until_.assign(events_.cpus().size(), TimePoint::min());
    decoder_.set_ticks_in_kernel(events_.ticks_in_kernel());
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
        if (Status status =
                AttachThread(process, thread, threads.size() < kManyThreads);
            !status.ok())
          return status;
      }
    }
    if (reporter_.FindProcess(process) != nullptr)
      reporter_.ReadProcess(process, process);
    return {};
  }

  bool follows_children() const override { return true; }

  void SetSampling(bool is_on) override {
    ShareCode();
    events_.SetSampling(is_on);
    decoder_.Restart(Clock::now());
  }

  Nanos Poll() override {
    EndSearch();
    const TimePoint now = Clock::now();
    ReadRecordsUntil(now);
    if (events_.is_sampling()) decoder_.WalkSleepers(now);
    // A thread that is mostly in the kernel gets few ticks in user code. Ask
    // for an extra one, to learn its caller.
    if (events_.is_sampling() && !events_.ticks_in_kernel()) {
      if (const ThreadId thread = decoder_.ChooseThreadToSearch(now))
        StartSearch(thread);
    }
    // Copies get shorter after a long run of shallow stacks, until one is deep.
    constexpr uint64_t kLongRun = 1000;
    PerfDecoder::Findings& findings = decoder_.findings;
    events_.SetShortCopies(!findings.has_deep_stacks &&
                           findings.shallow_stacks >= kLongRun);
    if (std::exchange(findings.has_lost_tasks, false)) CatchUp();
    // A runtime that is starting loads one library after another, and ticks in
    // those lack their guest's frames until the readers have heard of them.
    return ShareCode() ? std::min<Nanos>(longest_pause(), 2ms)
                       : Unevenly(longest_pause());
  }

  void Flush() override {
    EndSearch();
    const TimePoint now = Clock::now();
    ReadRecordsUntil(now);
    decoder_.Flush(now);
  }

  // At the exec of a set-id program the kernel drops a process's events, and
  // reports that as its end.
  std::vector<uint64_t> TakeDropped() override {
    std::vector<uint64_t> ended =
        std::exchange(decoder_.findings.ended_processes, {});
    std::erase_if(ended, [this](uint64_t process) {
      return !ReadStatusIfLive(process) ||
             reporter_.FindThread(process) != nullptr;
    });
    return ended;
  }

  std::string Describe() override {
    WarnOfMissingFrames();
    return "perf events from outside";
  }

 private:
  Status AttachThread(uint64_t process, ThreadId thread, bool may_copy_less) {
    if (reporter_.FindThread(thread) != nullptr || !ReadStatusIfLive(thread))
      return {};
    bool is_gone = false;
    if (Status attached = events_.Attach(thread, may_copy_less, &is_gone);
        !attached.ok() || is_gone)
      return attached;
    // It may have ended or gone to sleep meanwhile, with no record of that.
    // Every change after this second look has one.
    const std::optional<TaskStatus> status = ReadStatusIfLive(thread);
    if (!status) return {};
    reporter_.AddThread({process, thread, status->name}, /*is_new=*/false);
    if (status->state == 'R') decoder_.NoteOnCpu(thread, Clock::now());
    return {};
  }

  // A ring is a third full by then, at most.
  Nanos longest_pause() const {
    return std::min<Nanos>(
        period_ * static_cast<int64_t>(events_.capacity()) / 3, 20ms);
  }

  // Returns whether the readers had anything new to hear.
  bool ShareCode() {
    GuestReaders::Processes shared;
    for (const auto& [id, process] : reporter_.processes().table().processes) {
      if (process.followed_threads.empty()) continue;
      const ThreadId thread = *process.followed_threads.rbegin();
      ProcessCode& code = reporter_.processes().CodeOf(id);
      std::shared_ptr<ProcessCode>& entry = shared[id];
      if (code.guests().empty() || !reporter_.Samples(thread)) continue;
      code.OpenGuests(ReaderOf(thread));
      if (code.guests().has_readable()) entry = code.Share();
    }
    return readers_.SetProcesses(std::move(shared));
  }

  // A few are always missing, and their mark in the profile says enough.
  void WarnOfMissingFrames() {
    const uint64_t ticks = std::exchange(decoder_.findings.guest_ticks, 0);
    const uint64_t lacking =
        std::exchange(decoder_.findings.ticks_lacking_guest_frames, 0);
    if (lacking < 20 || lacking < ticks / 20) return;
    reporter_.Warn(fmt::format(
        "{}% of a runtime's ticks have only native frames. {}",
        100 * lacking / ticks,
        readers_.has_lacked_a_cpu()
            ? "tickwalk must be allowed on every CPU that the process uses"
            : "Give tickwalk a higher priority, or use a lower rate"));
  }

  void Decode(std::string_view record, bool is_of_samples, size_t cpu_index) {
    const RecordHead head = ParseHead(record);
    if (head.type != PERF_RECORD_SAMPLE)
      return decoder_.Decode(record, is_of_samples);
    if (events_.CountTick(head.thread, cpu_index))
      events_.ChangeInterval(head.thread, cpu_index,
                             decoder_.StartInterval(head.thread, Clock::now()));
    decoder_.Decode(
        record, is_of_samples,
        readers_.Take(cpu_index, head, head.time + longest_pause() / 4));
  }

  void StartSearch(ThreadId thread) {
    search_ = events_.TickSoon(thread);
    const std::vector<int>& cpus = events_.cpus();
    search_cpu_index_ = static_cast<size_t>(
        std::ranges::find(cpus,
                          ReadThreadStatus(thread).value_or(TaskStatus()).cpu) -
        cpus.begin());
    readers_.SetExtraRing(search_cpu_index_, search_);
  }

  // Only the search's first tick counts.
  void EndSearch() {
    if (!search_) return;
    const std::string_view found = search_->Front();
    std::vector<uint64_t> words(found.size() / sizeof(uint64_t));
    const std::string_view record(
        reinterpret_cast<char*>(words.data()),
        found.copy(reinterpret_cast<char*>(words.data()), found.size()));
    readers_.SetExtraRing(search_cpu_index_, nullptr);
    search_.reset();
    const RecordHead head = ParseHead(record);
    if (record.empty() || head.type != PERF_RECORD_SAMPLE) return;
    ReadRecordsUntil(head.time);
    Decode(record, /*is_of_samples=*/true, search_cpu_index_);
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
      ReadRecord(ring);
      look(ring);
    }
  }

  void ReadRecord(size_t ring_index) {
    PerfRing& ring = *events_.rings()[ring_index];
    const bool is_of_samples = InheritedEvents::IsForSamples(ring_index);
    const size_t cpu_index = InheritedEvents::CpuIndexOf(ring_index);
    const RecordHead head = ParseHead(ring.Front());
    Decode(ring.Front(), is_of_samples, cpu_index);
    ring.Pop();
    TimePoint& lost_until = switches_lost_until_[cpu_index];
    if (!is_of_samples) {
      lost_until = ring.is_at_gap() ? Clock::now() : TimePoint::min();
      decoder_.findings.has_lost_tasks |= ring.is_at_gap();
    }
    if (head.time < lost_until) decoder_.ForgetTurn(head.thread, head.time);
  }

  // Some starts, ends or mappings are unknown, so /proc has to tell.
  void CatchUp() {
    std::set<uint64_t> processes;
    for (const ThreadId thread :
         reporter_.processes().table().ListFollowedThreads()) {
      ReadThreadStatus(thread)
          ? void(processes.insert(reporter_.FindThread(thread)->process))
          : reporter_.EndThread(thread);
    }
    for (const uint64_t process : processes)
      reporter_.ReadProcess(process, process);
  }

  const Nanos period_;
  OutsideReporter& reporter_;
  PerfDecoder decoder_;
  InheritedEvents events_;
  GuestReaders readers_;
  std::shared_ptr<PerfRing> search_;  // It lasts from one poll to the next.
  size_t search_cpu_index_ = 0;
  std::vector<TimePoint> switches_lost_until_;  // By index of the CPU.
};

}  // namespace

Status OpenPerfTicker(const SamplingOptions& plan, bool wants_kernel_frames,
                      OutsideReporter& reporter,
                      std::unique_ptr<OutsideTicker>* ticker) {
  auto opened = std::make_unique<PerfTicker>(plan, reporter);
  Status status = opened->Open(plan, wants_kernel_frames);
  if (status.ok()) *ticker = std::move(opened);
  return status;
}

}  // namespace tickwalk::internal
