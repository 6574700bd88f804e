// The functions of gperftools/profiler.h, and its environment variables. The
// file that they write is pprof.
#include <semaphore.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "base/guarded_call.h"
#include "formats/replace_file.h"
#include "platform/fork_local.h"
#include "platform/posix/errno_saver.h"
#include "platform/thread.h"
#include "sampling/helper_threads.h"
#include "session/profiler_run.h"
#include "tickwalk/frame_iterator.h"
#include "views/format_table.h"

namespace tickwalk::internal {
namespace {

// These two have the layouts of ProfilerOptions and ProfilerState.
struct StartOptions {
  int (*filter_in_thread)(void* argument);
  void* filter_argument;
};
struct CurrentState {
  int is_enabled;
  time_t start_time;
  char profile_name[1024];
  int samples_gathered;
};

struct Recording {
  std::mutex mutex;
  std::unique_ptr<ProfilerRun> run;  // Null unless it is running.
  std::string name;
  std::filesystem::path path;  // Absolute, since the host may change folder.
  time_t start_time = 0;
};
constinit Immortal<ForkLocal<Recording>> recordings;

// This interface has no way to return a cause, so it goes to standard error, as
// with gperftools.
template <typename Body>
bool WithRecording(Body body) noexcept {
  const Status status = GuardedCall([&] {
    Recording& recording = recordings.value.Get();
    const std::lock_guard lock(recording.mutex);
    return body(recording);
  });
  if (!status.ok())
    std::fprintf(stderr, "tickwalk: %s\n", status.message().c_str());
  return status.ok();
}

// A set-id program must not let its caller choose a file to write.
std::string Variable(const char* name) {
  const char* value = getauxval(AT_SECURE) == 0 ? std::getenv(name) : nullptr;
  return value != nullptr ? value : "";
}

Status Start(Recording& recording, const char* name,
             const StartOptions* filter) {
  if (recording.run) return Refusal("the profiler is already running");
  if (name == nullptr) return Refusal("the profile has no file name");
  if (Status status = CheckReplaceable(name); !status.ok()) return status;
  ProfilerOptions options;
  const long rate =
      std::strtol(Variable("CPUPROFILE_FREQUENCY").c_str(), nullptr, 10);
  options.rate_hz = rate > 0 ? static_cast<int>(std::min(rate, 10'000L)) : 100;
  if (!Variable("CPUPROFILE_REALTIME").empty())
    options.clock = ProfileClock::kWall;
  SamplingPlan sampling;
  AggregationPlan aggregation;
  if (Status status = MakePlans(options, &sampling, &aggregation); !status.ok())
    return status;
  if (filter != nullptr) {
    sampling.filter = filter->filter_in_thread;
    sampling.filter_argument = filter->filter_argument;
  }
  recording.name = name;
  recording.path = std::filesystem::absolute(name);
  recording.start_time = std::time(nullptr);
  auto run = std::make_unique<ProfilerRun>(sampling, aggregation);
  Status status = run->Start();
  if (status.ok()) recording.run = std::move(run);
  return status;
}

// Writes all that has been sampled since the start.
Status Save(const Recording& recording, ProfilerRun& run) {
  const Profile profile = std::move(run.RecentWindows().back()).Name();
  const Status status = ReplaceFile(recording.path, [&](const ByteSink& sink) {
    WriteFormat(ProfileData::Of(profile), Format::kPprof, sink);
  });
  return status.ok() ? profile.status() : status;
}

Status Stop(Recording& recording) {
  const std::unique_ptr<ProfilerRun> run = std::move(recording.run);
  if (!run) return {};
  run->Stop();
  return Save(recording, *run);
}

// The handler only wakes a thread, which does the work.
Status SwitchAtEachSignal(int signal, const std::string& name) {
  static sem_t received;
  sem_init(&received, 0, 0);
  struct sigaction action = {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
    return Refusal("CPUPROFILESIGNAL is not the number of a free signal");
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int) {
    const ErrnoSaver errno_saver;
    sem_post(&received);
  };
  if (sigaction(signal, &action, nullptr) != 0)
    return Refusal("CPUPROFILESIGNAL cannot be handled");
  StartUnsampledThread(nullptr, [name] {
    for (unsigned count = 0;;) {
      if (sem_wait(&received) != 0) continue;
      WithRecording([&](Recording& recording) {
        return recording.run
                   ? Stop(recording)
                   : Start(recording,
                           (name + '.' + std::to_string(count++)).c_str(),
                           nullptr);
      });
    }
  }).detach();
  return {};
}

// The processes of a parallel job all get the same CPUPROFILE, so each adds its
// rank or its id. The variables, their order and the suffixes are gperftools'.
struct JobSuffix {
  std::string rank;
  bool needs_process_id = false;
};
JobSuffix FindJobSuffix() {
  if (const std::string rank = Variable("PMIX_RANK"); !rank.empty())
    return {".rank-" + rank};
  if (!Variable("SLURM_JOB_ID").empty()) {
    const std::string rank = Variable("SLURM_PROCID");
    return rank.empty() ? JobSuffix{"", true} : JobSuffix{".slurmid-" + rank};
  }
  if (!Variable("OMPI_HOME").empty()) return {"", true};
  const std::string rank = Variable("PMI_RANK");
  return {rank.empty() ? "" : ".rank-" + rank};
}

Status StartFromEnvironment(Recording& recording) {
  const JobSuffix job = FindJobSuffix();
  std::string name = Variable("CPUPROFILE") + job.rank;
  // A child inherits the variable, and must not overwrite its parent's file.
  constexpr char kOwner[] = "TICKWALK_CPUPROFILE_OWNER";
  const std::string self = std::to_string(getpid());
  const std::string owner = Variable(kOwner);
  const bool is_first = !owner.starts_with(name + ' ');
  if (is_first) setenv(kOwner, (name + ' ' + self).c_str(), 1);
  if (job.needs_process_id ||
      Variable("CPUPROFILE_USE_PID").find_first_of("tTyY1") == 0 ||
      (!is_first && owner != name + ' ' + self))
    name += '_' + self;
  const std::string signal = Variable("CPUPROFILESIGNAL");
  if (signal.empty()) return Start(recording, name.c_str(), nullptr);
  return SwitchAtEachSignal(
      static_cast<int>(std::strtol(signal.c_str(), nullptr, 10)),
      std::filesystem::absolute(name));
}

// Saves at exit, before the static objects that were made earlier are gone.
const struct Lifetime {
  Lifetime() {
    if (!Variable("CPUPROFILE").empty()) WithRecording(StartFromEnvironment);
  }
  ~Lifetime() { WithRecording(Stop); }
} kLifetime;

}  // namespace
}  // namespace tickwalk::internal

using namespace tickwalk;
using namespace tickwalk::internal;

// All are thread-safe. Only ProfilerGetStackTrace is signal-safe.
#pragma GCC visibility push(default)
extern "C" {

int ProfilerStartWithOptions(const char* name, const void* options) {
  return WithRecording([&](Recording& recording) {
    return Start(recording, name, static_cast<const StartOptions*>(options));
  });
}
int ProfilerStart(const char* name) {
  return ProfilerStartWithOptions(name, nullptr);
}
void ProfilerStop() { WithRecording(Stop); }
void ProfilerFlush() {
  WithRecording([](Recording& recording) {
    return recording.run ? Save(recording, *recording.run) : Status();
  });
}

// gperftools has deprecated these two, and they do nothing there either.
void ProfilerEnable() {}
void ProfilerDisable() {}

void ProfilerRegisterThread() { RegisterThread(); }

int ProfilingIsEnabledForAllThreads() {
  bool is_running = false;
  WithRecording([&](Recording& recording) {
    is_running = recording.run != nullptr;
    return Status();
  });
  return is_running;
}

void ProfilerGetCurrentState(void* result) {
  CurrentState& state = *static_cast<CurrentState*>(result) = {};
  WithRecording([&](Recording& recording) {
    if (!recording.run) return Status();
    state.is_enabled = 1;
    state.start_time = recording.start_time;
    recording.name.copy(state.profile_name, sizeof state.profile_name - 1);
    state.samples_gathered = static_cast<int>(std::min<uint64_t>(
        recording.run->RecentWindows().back().data->stats.samples, INT32_MAX));
    return Status();
  });
}

int ProfilerGetStackTrace(void** result, int max_depth, int skip_count,
                          const void* context) {
  ucontext_t own;
  if (context == nullptr) getcontext(&own);
  FrameIterator frames(
      RegisterStateFromContext(context != nullptr ? context : &own));
  // Without a context, the first frame is this function's own.
  int skipped = context != nullptr ? 0 : -1;
  int depth = 0;
  for (StackFrame frame; depth < max_depth && frames.Next(&frame);) {
    if (skipped++ >= skip_count) result[depth++] = frame.address;
  }
  return depth;
}
}
#pragma GCC visibility pop
