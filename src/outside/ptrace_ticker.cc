// Stops each running thread about once a period, walks its stack and lets it
// go. Between those moments nothing is traced. Threads, exec and new code are
// found by looking at /proc.
#include <fmt/format.h>

#include <random>
#include <system_error>

#include "base/guarded_call.h"
#include "ledger/stop_account.h"
#include "outside/deferred_suspension.h"
#include "outside/outside_ticker.h"
#include "outside/thread_stop.h"
#include "platform/posix/cpu_clock.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

std::string WhyRefused(uint64_t process, int error) {
  const std::string tracer = ReadStatusField(process, "TracerPid");
  const std::string scope = ReadSetting("kernel/yama/ptrace_scope");
  const std::string advice =
      !tracer.empty() && tracer != "0"
          ? fmt::format("Process {} traces it already: end that first", tracer)
      : !scope.empty() && scope != "0"
          ? fmt::format(
                "kernel.yama.ptrace_scope is {}: lower it with `sysctl "
                "kernel.yama.ptrace_scope=0`, or run as root",
                scope)
          : "In a container, allow it with `--cap-add SYS_PTRACE`";
  return fmt::format("ptrace is refused ({}). {}",
                     std::generic_category().message(error), advice);
}

std::optional<CpuUse> ReadUse(ThreadId thread) {
  const std::optional<TaskStatus> status = ReadThreadStatus(thread);
  const std::optional<ThreadTimes> times = ReadThreadTimes(thread);
  if (!status || !times) return std::nullopt;
  return CpuUse{times->cpu, status->user_time, status->system_time};
}

// A set-id program does not get its user if it is traced during its exec, and a
// process that has just been forked is likely to be on its way to one.
bool MayBeAboutToExec(const TaskStatus& status) {
  return !status.has_called_exec && status.threads == 1 &&
         ReadClock(CLOCK_BOOTTIME).value_or(Nanos()) - status.started_at <
             200ms;
}

class PtraceTicker final : public OutsideTicker {
 public:
  PtraceTicker(const SamplingOptions& plan, OutsideReporter& reporter)
      : period_(plan.period), reporter_(reporter) {}

  Status Attach(uint64_t process) override {
    // Only the first process is probed, since a descendant may be in the middle
    // of an exec.
    if (std::exchange(has_probed_, true)) {
      FindThreads(process, /*is_new=*/false);
      return {};
    }
    // A main thread that has ended is refused, so the last one is asked too.
    const std::vector<uint64_t> threads = ListThreadsOf(process);
    if (const int error = ProbePtrace(process);
        error != 0 && !threads.empty() &&
        ProbePtrace(threads.back()) == error && error != ESRCH)
      return {StatusCode::kUnsupported, WhyRefused(process, error)};
    FindThreads(process, /*is_new=*/false);
    return {};
  }

  bool follows_children() const override { return false; }

  void SetSampling(bool is_on) override {
    is_sampling_ = is_on;
    for (const ThreadId id : FollowedThreads())
      NotesOf(id).account = StopAccount(ReadUse(id).value_or(CpuUse()));
  }

  Nanos Poll() override {
    CollectStops();
    if (stops_.empty()) suspension_.reset();
    const TimePoint now = Clock::now();
    if (suspension_ && suspension_->is_wanted()) return period_;
    if (is_sampling_ && now >= next_round_) {
      const Nanos cpu_time = OwnCpuTime();
      RequestStops(now);
      // Rounds get rarer as needed, so as to take a fifth of a CPU at most. At
      // fixed intervals they could fall into step with the program.
      pause_ = std::max(period_, 4 * (OwnCpuTime() - cpu_time));
      next_round_ =
          now + Nanos(std::uniform_int_distribution<int64_t>(
                    pause_.count() / 2, pause_.count() * 3 / 2)(random_));
    }
    // A stop also wakes the command, by SIGCHLD.
    return is_sampling_ ? next_round_ - Clock::now() : Nanos(20ms);
  }

  bool holds_a_thread() const override { return !stops_.empty(); }

  std::string Describe() override {
    reporter_.Warn(
        "running threads were stopped with ptrace at each tick, for some tens "
        "of microseconds, or some hundreds to read a runtime's frames. A "
        "write that was under way can be cut short, and short threads are "
        "missed");
    return "ptrace";
  }

 private:
  struct ThreadNotes {
    StopAccount account;
    TimePoint last_ran = Clock::now();
    TimePoint next_look = {};
  };
  struct ProcessNotes {
    uint64_t stack_start = 0;
    TimePoint code_read_at;
  };

  std::vector<ThreadId> FollowedThreads() {
    return reporter_.processes().table().ListFollowedThreads();
  }
  ThreadNotes& NotesOf(ThreadId id) {
    return reporter_.FindThread(id)->notes.Get<ThreadNotes>();
  }

  void FindThreads(uint64_t process, bool is_new) {
    for (const ThreadId id : ListThreadsOf(process)) {
      const auto status = reporter_.FindThread(id) != nullptr
                              ? std::nullopt
                              : ReadThreadStatus(id);
      if (!status || status->state == 'Z') continue;
      reporter_.AddThread({process, id, status->name}, is_new);
      NotesOf(id).account =
          StopAccount(is_new ? CpuUse() : ReadUse(id).value_or(CpuUse()));
      UpdateCode(process, id, *status, 1s);
    }
  }

  // Reads the process's code again if it has called exec, or the last reading
  // is older than `max_age`.
  void UpdateCode(uint64_t id, ThreadId through, const TaskStatus& status,
                  Nanos max_age) {
    auto& process = reporter_.FindProcess(id)->notes.Get<ProcessNotes>();
    const uint64_t before =
        std::exchange(process.stack_start, status.stack_start);
    const TimePoint now = Clock::now();
    if (before == status.stack_start && now - process.code_read_at < max_age)
      return;
    if (before != 0 && status.stack_start != 0 && before != status.stack_start)
      reporter_.Exec(id, status.name);
    reporter_.ReadProcess(id, through);
    process.code_read_at = now;
  }

  void RequestStops(TimePoint now) {
    std::set<uint64_t> with_new_threads;
    for (const ThreadId id : FollowedThreads()) {
      // An exec that this round has found may have ended it.
      if (reporter_.FindThread(id) == nullptr || now < NotesOf(id).next_look ||
          stops_.contains(id))
        continue;
      const uint64_t process = reporter_.FindThread(id)->process;
      const std::optional<TaskStatus> status = ReadThreadStatus(id);
      const bool has_ended = !status || status->state == 'Z';
      if (has_ended ||
          status->threads >
              reporter_.FindProcess(process)->followed_threads.size())
        with_new_threads.insert(process);
      if (has_ended) {
        reporter_.EndThread(id);
        continue;
      }
      // The longer a thread has been idle, the less often it is looked at.
      ThreadNotes& thread = NotesOf(id);
      if (status->state == 'R') thread.last_ran = now;
      thread.next_look =
          now + std::min<Nanos>((now - thread.last_ran) / 64, 50ms);
      if (status->state == 'R') RequestStop(process, id, *status);
    }
    for (const uint64_t process : with_new_threads)
      FindThreads(process, /*is_new=*/true);
  }

  void RequestStop(uint64_t process, ThreadId id, const TaskStatus& status) {
    if (MayBeAboutToExec(status)) return;
    if (!suspension_) suspension_.emplace();
    ThreadStop stop;
    const int error = stop.Request(id, process);
    if (error == 0) stops_.emplace(id, stop);
    // One that is ending is refused too.
    if (error != 0 && error != ESRCH && ProbePtrace(id) == error)
      reporter_.Warn("a process was not sampled: " + WhyRefused(id, error));
  }

  void CollectStops() {
    std::erase_if(stops_, [this](const auto& entry) {
      ThreadStop& stop = stops_.at(entry.first);
      const ThreadStop::Progress progress = stop.Check();
      if (progress != ThreadStop::Progress::kStopped)
        return progress == ThreadStop::Progress::kGone;
      std::optional<WalkedStack> stack;
      std::optional<CpuUse> use;
      // Whatever happens, the thread is let go.
      static_cast<void>(GuardedCall([&] {
        stack = WalkStopped(entry.first, stop);
        use = ReadUse(entry.first);
        return Status();
      }));
      const bool is_released = stop.Release();
      if (stack && use) Write(entry.first, *stack, *use);
      return is_released;
    });
  }

  void Write(ThreadId id, const WalkedStack& stack, const CpuUse& use) {
    const bool is_in_call = !stack.frames.empty() &&
                            reporter_.processes()
                                .CodeOf(reporter_.FindThread(id)->process)
                                .IsAtSystemCall(ToAddress(stack.frames[0]));
    reporter_.Write(id, stack, Clock::now(),
                    NotesOf(id).account.Weigh(use, is_in_call, pause_));
  }

  std::optional<WalkedStack> WalkStopped(ThreadId id, const ThreadStop& stop) {
    const std::optional<RegisterFile> registers = stop.ReadRegisters();
    const std::optional<TaskStatus> status = ReadThreadStatus(id);
    if (!registers || !status || reporter_.FindThread(id) == nullptr)
      return std::nullopt;
    const uint64_t process = reporter_.FindThread(id)->process;
    reporter_.Emit(ThreadRenamed{id, status->name});
    std::optional<WalkedStack> stack;
    // A short walk may have met code that was loaded since the last reading.
    for (const Nanos max_age : {Nanos(100ms), Nanos()}) {
      UpdateCode(process, id, *status, max_age);
      stack = reporter_.processes().Walk(
          process, id, {.registers = *registers, .is_still = true});
      if (stack->end != WalkEnd::kBadAddress) break;
    }
    return stack;
  }

  const Nanos period_;
  OutsideReporter& reporter_;
  std::map<ThreadId, ThreadStop> stops_;  // Requested, and not yet released.
  std::optional<DeferredSuspension> suspension_;  // Set while there are any.
  bool has_probed_ = false;
  bool is_sampling_ = false;
  Nanos pause_ = period_;  // Between two rounds, on average.
  TimePoint next_round_;
  std::minstd_rand random_{SeedFromClock()};
};

}  // namespace

std::unique_ptr<OutsideTicker> MakePtraceTicker(const SamplingOptions& plan,
                                                OutsideReporter& reporter) {
  return std::make_unique<PtraceTicker>(plan, reporter);
}

}  // namespace tickwalk::internal
