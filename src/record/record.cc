#include "record/record.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/guarded_call.h"
#include "model/text.h"
#include "platform/sandbox.h"
#include "platform/thread.h"
#include "process/spare_descriptors.h"
#include "process/truncated_files.h"
#include "push/credentials.h"
#include "record/agent/agent.h"
#include "record/agent/host_limits.h"
#include "record/agent_source.h"
#include "record/agent_variables.h"
#include "record/child_process.h"
#include "record/profile_writer.h"
#include "record/program_check.h"
#include "record/recording_memory.h"
#include "record/running_process.h"
#include "session/plans.h"
#include "session/session.h"
#include "views/format_table.h"

namespace tickwalk::internal {
namespace {

// The exit statuses that a shell uses.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

constexpr auto kLongestPause = std::chrono::milliseconds(50);

bool IsPage(const std::string& output) {
  Format format = {};
  return FormatOfPath(output, &format).ok() && format == Format::kHtml;
}

// One run of `record`: starts or finds the program, polls the session until the
// end, and has each window's profile saved.
class Recording {
 public:
  Recording(const RecordRequest& request, Console& console)
      : request_(request), console_(console), writer_(request, console) {}

  // Sets `*failure` to the exit status, if that is not 1.
  Status Start(int* failure) {
    CheckSandbox(/*wants_perf_events=*/true);
    SamplingPlan sampling;
    AggregationPlan aggregation;
    if (Status status = MakePlans(request_.options, &sampling, &aggregation);
        !status.ok())
      return status;
    if (request_.every == 0) aggregation.symbol_cache_limit = 0;
    if (!aggregation.keep_times &&
        std::ranges::any_of(request_.outputs, IsPage)) {
      aggregation.keep_times = true;
      aggregation.max_times = 500'000;
    }
    sampling.signal = kAgentSignal;
    subject_ = is_attached() ? static_cast<Subject*>(&running_) : &child_;
    if (request_.starts_paused) subject_->TakeSwitchSignals();
    std::string program;
    Status status = is_attached() ? running_.Find(request_.processes)
                                  : FindProgram(request_.command[0], &program);
    if (!status.ok() && !is_attached())
      *failure = status.code() == StatusCode::kIoError ? kNotFound : kCannotRun;
    if (!status.ok()) return status;
    aggregation.shows_unsampled = true;
    // A process that is not the command's child takes its count with it.
    aggregation.may_lose_counts = is_attached();
    std::map<std::string, std::string> variables;
    if (status = Prepare(sampling, aggregation, program, &variables);
        !status.ok())
      return status;

    if (is_attached()) return Attach();
    // Without --push the credentials are not the command's, but perhaps the
    // program's.
    status =
        child_.Start(program, request_.command, variables,
                     request_.push_url.empty() ? nullptr : kPushVariablePrefix,
                     [this] { return Attach(); });
    if (!status.ok()) *failure = kCannotRun;
    return status;
  }

  // Returns the exit status.
  int Follow() {
    if (request_.starts_paused && !request_.is_quiet)
      console_.Say(
          fmt::format("paused. `kill -USR1 {0}` turns sampling on, and `kill "
                      "-USR2 {0}` off",
                      getpid()));
    // Wait for the program to end even if sampling fails.
    const Status status = GuardedCall([this] {
      Sample();
      return Status();
    });
    session_->Close();
    while (!has_exited_ && !is_attached()) {
      Wait(After(Clock::now(), 60));
      outside_->Poll();  // It may still have a thread to let go.
    }
    bool is_saved = false;
    const Status saved = GuardedCall([&] {
      is_saved = writer_.Finish();
      return Status();
    });
    if (request_.viewer != nullptr) request_.viewer->Close();
    for (const Status* result : {&status, &saved}) {
      if (!result->ok()) console_.Say(result->message());
    }
    const int exit_status = subject_->PassOnEnd();
    return exit_status == 0 && !(status.ok() && is_saved) ? 1 : exit_status;
  }

 private:
  bool is_attached() const { return !request_.processes.empty(); }
  static TimePoint After(TimePoint time, double seconds) {
    return time + std::chrono::duration_cast<Nanos>(
                      std::chrono::duration<double>(seconds));
  }
  static TimePoint AfterOrNever(TimePoint time, double seconds) {
    return seconds != 0 ? After(time, seconds) : TimePoint::max();
  }

  // Chooses the session's sources, and gives the variables that the program
  // needs for them.
  Status Prepare(SamplingPlan& sampling, const AggregationPlan& aggregation,
                 const std::string& program,
                 std::map<std::string, std::string>* variables) {
    std::string recording;
    Status status = SettleSource(&sampling);
    const bool has_agent_source = status.ok();
    // Sampling from outside needs none of the agent's sources.
    if (!sampling.is_source_required) status = {};
    if (status.ok()) status = writer_.Prepare(aggregation.tags);
    if (status.ok()) status = PrepareUnwinder(request_.options.unwinder);
    if (status.ok()) status = memory_.Open(sampling, &recording);
    if (!status.ok()) return status;
    processes_.emplace(sampling, memory_.rules(), request_.keeps_arguments);
    session_.emplace(aggregation, *processes_);
    outside_.emplace(
        sampling,
        OutsideOptions{request_.uses_ptrace, request_.wants_kernel_frames},
        *processes_, *session_);
    follow_ = [this](uint64_t process) { return outside_->Follow(process); };
    const bool is_asked_outside = request_.is_outside || request_.uses_ptrace ||
                                  request_.wants_kernel_frames;
    if (!is_attached() && !is_asked_outside && !NeedsOutsideSampling(program)) {
      status = AddAgentSource(sampling, has_agent_source, recording, variables);
    } else if (request_.options.heap) {
      status = Refusal(ExplainNoHeap(is_asked_outside));
    }
    session_->AddSource(*outside_);
    return status;
  }

  std::string ExplainNoHeap(bool is_asked_outside) const {
    return std::string(
               "--heap must load a library into the program as it starts, ") +
           (is_attached()
                ? "so it cannot work with -p. Start the program under "
                  "`tickwalk record --heap`, or link tickwalk::heap into it"
            : is_asked_outside ? "so it cannot work with --outside, --kernel "
                                 "or --source ptrace. Leave those out"
                               : "and this one is static, or is Go's. Link it "
                                 "dynamically. For Go, `tickwalk report` reads "
                                 "the heap profiles of runtime/pprof");
  }

  Status AddAgentSource(const SamplingPlan& sampling, bool has_source,
                        const std::string& recording,
                        std::map<std::string, std::string>* variables) {
    AsideReason why_no_agent = recording.empty() ? AsideReason::kFileSizeLimit
                                                 : HostLimits::Read().Check(0);
    if (why_no_agent == AsideReason::kNone && !has_source)
      why_no_agent = AsideReason::kTimersForbidden;
    session_->AddSource(agents_.emplace(sampling, memory_, why_no_agent,
                                        *processes_, *outside_, *session_));
    follow_ = [this](uint64_t process) {
      agents_->Follow(process, BaseName(request_.command[0]));
      return Status();
    };
    if (request_.starts_paused || request_.delay != 0)
      agents_->ring().IgnoreClocks();
    Status status =
        why_no_agent == AsideReason::kNone
            ? MakeAgentVariables(recording, request_.options.heap, variables)
            : Status();
    return status.ok() ? agents_->ring().OpenAttacher(/*is_in_host=*/false)
                       : status;
  }

  // A child has its own limits and signal actions by now, and awaits this.
  Status Attach() {
    RaiseDescriptorLimit();
    SurviveTruncatedFiles();
    AskForPromptWakeUps();  // A new thread waits for its ticks.
    session_->Add(ProcessSeen{subject_id()});
    if (Status status = follow_(subject_id()); !status.ok()) return status;
    for (const uint64_t other : running_.other_ids()) {
      session_->Add(ProcessSeen{other});
      if (Status status = follow_(other); !status.ok()) return status;
    }
    if (request_.wants_kernel_frames && !processes_->ReadKernelSymbols())
      return Refusal(
          "--kernel needs the addresses in /proc/kallsyms: run as root, with "
          "kernel.kptr_restrict at most 1");
    start_ = After(Clock::now(), request_.delay);
    if (request_.delay == 0) StartSampling();
    return {};
  }

  Nanos CpuTime() const {
    return processes_->CpuTime(/*except=*/subject_id()) + subject_->CpuTime();
  }
  // All that the processes have used, but for the pauses.
  Nanos SampledCpuTime() const {
    return (is_sampling_ ? CpuTime() : cpu_time_at_pause_) - paused_cpu_time_;
  }

  void SetSampling(bool is_on) {
    if (std::exchange(is_sampling_, is_on) == is_on) return;
    const Nanos cpu_time = CpuTime();
    if (is_on) paused_cpu_time_ += cpu_time - cpu_time_at_pause_;
    cpu_time_at_pause_ = cpu_time;
    session_->SetSampling(is_on);
  }
  void StartSampling() {
    session_->StartWindow(Clock::now(), SampledCpuTime());
    SetSampling(!request_.starts_paused);
  }
  uint64_t subject_id() const { return static_cast<uint64_t>(subject_->id()); }

  void Poll() {
    next_poll_ = session_->Poll();
    if (request_.viewer != nullptr && !request_.viewer->Poll())
      subject_->Stop();
    if (Clock::now() < next_sweep_) return;
    // A line of progress would get among a program's own output.
    if (request_.viewer == nullptr && !request_.is_quiet &&
        (is_attached() || isatty(STDOUT_FILENO) == 0) &&
        Clock::now() > After(start_, 0.4))
      console_.ShowStep(fmt::format(
          "{}, {:.0f} s so far. Ctrl-C ends it",
          is_sampling_ ? "Recording" : "Paused",
          std::chrono::duration<double>(Clock::now() - start_).count()));
    next_sweep_ = After(Clock::now(), 0.5);
    processes_->Sweep();
  }

  void Wait(TimePoint deadline) { has_exited_ = subject_->WaitUntil(deadline); }

  // Whether the recording has nothing left to follow.
  bool IsOver() {
    if (!has_exited_) return false;
    if (!request_.waits_for_descendants || subject_->is_told_to_stop())
      return true;
    // A process that was only just spawned has not loaded the agent yet.
    constexpr auto kQuietTime = std::chrono::milliseconds(200);
    const TimePoint now = Clock::now();
    if (last_activity_ == TimePoint() || HasDescendants()) last_activity_ = now;
    return now - last_activity_ > kQuietTime;
  }

  bool HasDescendants() {
    return memory_.IsInUse() || processes_->HasRunning(subject_id());
  }

  // Returns whether there is still something to follow.
  bool PollUntil(TimePoint deadline) {
    for (TimePoint now; !IsOver() && (now = Clock::now()) < deadline;) {
      Wait(std::min({deadline, now + kLongestPause, next_poll_}));
      Poll();
      if (const std::optional<bool> is_on = subject_->TakeSwitch();
          is_on && now >= start_)
        SetSampling(*is_on);
    }
    return !IsOver();
  }

  void Sample() {
    if (request_.delay != 0) {
      if (!PollUntil(start_))
        console_.Say(
            "the program ended before the delay did, so the profile is empty");
      StartSampling();
    }
    const TimePoint end = AfterOrNever(start_, request_.duration);
    const Nanos length =
        std::max<Nanos>(After(start_, request_.every) - start_, Nanos(1));
    for (TimePoint next = AfterOrNever(start_, request_.every);
         next < end && PollUntil(next);
         next = NextWindowEnd(start_, length, Clock::now())) {
      // If the last file is still being saved, the next covers more time.
      if (!writer_.is_busy()) WriteWindow();
    }
    if (!PollUntil(end) && !is_attached() && HasDescendants()) {
      console_.Say(
          "the program has ended, but processes that it started still run, and "
          "are no longer sampled. --wait-for-descendants follows them");
    }
    session_->Close();
    if (request_.viewer == nullptr && !request_.is_quiet &&
        (has_exited_ || is_attached()))
      console_.ShowStep("Naming functions");
    WriteWindow();
  }

  void WriteWindow() {
    session_->Poll();
    const Nanos cpu_time = SampledCpuTime();
    processes_->Sweep(has_exited_ ? subject_id() : 0);
    writer_.Write(session_->TakeWindow(cpu_time));
    std::vector<std::string> warnings = processes_->ForgetEnded();
    memory_.TakeWarnings(&warnings);
    for (const std::string& warning : warnings) console_.Say(warning);
  }

  const RecordRequest& request_;
  Console& console_;
  RecordingMemory memory_;
  std::optional<OtherProcesses> processes_;
  std::optional<Session> session_;
  std::optional<OutsideSource> outside_;
  std::optional<AgentSource> agents_;
  std::function<Status(uint64_t process)>
      follow_;  // Starts the sources on the subject.
  TimePoint next_poll_;
  TimePoint next_sweep_;
  ProfileWriter writer_;
  ChildProcess child_;
  RunningProcess running_;
  Subject* subject_ = nullptr;  // One of those two.
  bool is_sampling_ = false;
  // The CPU time used in pauses that are over, and all used before this pause.
  Nanos paused_cpu_time_{};
  Nanos cpu_time_at_pause_{};
  TimePoint start_;
  TimePoint last_activity_;  // When a descendant was last seen to run.
  bool has_exited_ = false;
};

}  // namespace

int RunRecord(const RecordRequest& request, Console& console) {
  int exit_status = 1;
  const Status result = GuardedCall([&] {
    Recording recording(request, console);
    Status status = recording.Start(&exit_status);
    if (status.ok()) exit_status = recording.Follow();
    return status;
  });
  if (!result.ok()) console.Say(result.message());
  return exit_status;
}

}  // namespace tickwalk::internal
