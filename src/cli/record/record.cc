#include "cli/record.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "base/guarded_call.h"
#include "cli/record/child_process.h"
#include "cli/record/profile_writer.h"
#include "cli/record/program_check.h"
#include "cli/record/recorder.h"
#include "formats/named_stacks.h"

namespace tickwalk::internal {
namespace {

namespace fs = std::filesystem;

// As a shell has them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

void Say(const std::string& message) {
  std::cerr << "tickwalk: " + message + "\n";
}

// Beside the command in a build tree, or where it is installed.
Status FindAgent(std::string* path) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  *path = folder / TICKWALK_AGENT_NAME;
  if (!fs::exists(*path))
    *path = (folder / TICKWALK_AGENT_FOLDER / TICKWALK_AGENT_NAME)
                .lexically_normal();
  if (!fs::exists(*path)) {
    return {StatusCode::kIoError,
            fmt::format("the agent '{}' is missing: install tickwalk again",
                        Printable(*path))};
  }
  // LD_PRELOAD cannot quote these. The descriptor stays open for good.
  if (path->find_first_of(" :") != std::string::npos)
    *path = fmt::format("/proc/{}/fd/{}", getpid(),
                        open(path->c_str(), O_PATH | O_CLOEXEC));
  return {};
}

// The variable's present value, with one more item.
std::string WithItem(const char* variable, const std::string& item) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? fmt::format("{}:{}", value, item)
                                            : item;
}

// The command holds a perf event for each busy thread. The program has its own
// limit by now.
void RaiseDescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Session {
 public:
  Session(const RecordRequest& request, const SamplingPlan& sampling,
          const AggregationPlan& aggregation)
      : request_(request),
        drain_interval_(DrainInterval(sampling)),
        recorder_(sampling, aggregation, tree_),
        writer_(request) {}

  // Sets `*failure` to the exit status, if that is not 1.
  Status Start(int* failure) {
    std::string program;
    if (Status status = FindProgram(request_.command[0], &program);
        !status.ok()) {
      *failure = status.code() == StatusCode::kIoError ? kNotFound : kCannotRun;
      return status;
    }
    std::string agent;
    std::string recording;
    Status status = writer_.CheckOutputs();
    if (status.ok()) status = PrepareUnwinder(request_.options.unwinder);
    if (status.ok()) status = FindAgent(&agent);
    if (status.ok()) status = recorder_.Open(&recording);
    if (!status.ok()) return status;

    start_ = After(Clock::now(), request_.delay);
    if (request_.delay == 0) StartSampling();
    status = child_.Start(
        program, request_.command,
        {{"LD_PRELOAD", WithItem("LD_PRELOAD", agent)},
         // AddressSanitizer refuses to run after a preloaded library otherwise.
         {"ASAN_OPTIONS", WithItem("ASAN_OPTIONS", "verify_asan_link_order=0")},
         {kRecordingVariable, recording}});
    if (!status.ok()) *failure = kCannotRun;
    return status;
  }

  // Returns the exit status.
  int Follow() {
    RaiseDescriptorLimit();
    tree_.AddProcess(static_cast<uint64_t>(child_.id()));
    // Whatever becomes of the profile, the program is seen to its end.
    const Status status = GuardedCall([this] {
      Sample();
      return Status();
    });
    recorder_.Close();
    while (!has_exited_) Wait(After(Clock::now(), 60));
    bool is_saved = false;
    const Status saved = GuardedCall([&] {
      is_saved = writer_.Finish();
      return Status();
    });
    for (const Status* result : {&status, &saved}) {
      if (!result->ok()) Say(result->message());
    }
    const int exit_status = child_.PassOnEnd();
    return exit_status == 0 && !(status.ok() && is_saved) ? 1 : exit_status;
  }

 private:
  static TimePoint After(TimePoint time, double seconds) {
    return time + std::chrono::duration_cast<Nanos>(
                      std::chrono::duration<double>(seconds));
  }
  static TimePoint AfterOrNever(TimePoint time, double seconds) {
    return seconds != 0 ? After(time, seconds) : TimePoint::max();
  }

  void StartSampling() {
    recorder_.StartPeriod();
    recorder_.set_state(SampleBuffer::State::kOpen);
  }

  void Wait(TimePoint deadline) { has_exited_ = child_.WaitUntil(deadline); }

  // Returns whether the program is still running.
  bool DrainUntil(TimePoint deadline) {
    for (TimePoint now; !has_exited_ && (now = Clock::now()) < deadline;) {
      Wait(std::min(deadline, now + drain_interval_));
      recorder_.Drain();
    }
    return !has_exited_;
  }

  void Sample() {
    if (request_.delay != 0) {
      if (!DrainUntil(start_))
        Say("the program ended before the delay did, so the profile is empty");
      StartSampling();
    }
    const TimePoint end = AfterOrNever(start_, request_.duration);
    for (TimePoint next = AfterOrNever(start_, request_.every);
         next < end && DrainUntil(next); next = After(next, request_.every)) {
      // If names take longer than that, the next file covers more time.
      if (!writer_.is_busy()) WritePeriod();
    }
    DrainUntil(end);
    recorder_.Close();
    WritePeriod();
  }

  void WritePeriod() {
    std::vector<std::string> warnings;
    writer_.Write(recorder_.TakePeriod(
        has_exited_ ? static_cast<uint64_t>(child_.id()) : 0, &warnings));
    for (const std::string& warning : warnings) Say(warning);
  }

  const RecordRequest& request_;
  const Nanos drain_interval_;
  ProcessTree tree_;
  Recorder recorder_;
  ProfileWriter writer_;
  ChildProcess child_;
  TimePoint start_;
  bool has_exited_ = false;
};

}  // namespace

int RunRecord(const RecordRequest& request) {
  int exit_status = 1;
  const Status result = GuardedCall([&] {
    SamplingPlan sampling;
    AggregationPlan aggregation;
    if (Status status = MakePlans(request.options, &sampling, &aggregation);
        !status.ok())
      return status;
    Session session(request, sampling, aggregation);
    Status status = session.Start(&exit_status);
    if (status.ok()) exit_status = session.Follow();
    return status;
  });
  if (!result.ok()) Say(result.message());
  return exit_status;
}

}  // namespace tickwalk::internal
