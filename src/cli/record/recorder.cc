#include "cli/record/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "cli/agent/agent.h"
#include "formats/named_stacks.h"

namespace tickwalk::internal {
namespace {

constexpr SampleBuffer::Shape kModulesShape = {32, 64 << 10};
constexpr int kLowestPerfTag =
    50;  // Above a Profiler's, in the program itself.

}  // namespace

Recorder::Recorder(const SamplingPlan& sampling,
                   const AggregationPlan& aggregation, ProcessTree& tree)
    : Gatherer(aggregation, tree),
      plan_(sampling),
      layout_{kModulesShape, BufferShapeFor(sampling.max_frames)},
      tree_(tree) {
  plan_.signal = kAgentSignal;
  // In step with a Profiler in the program, each would hide the other's ticks.
  plan_.detuning = 227;
}

Recorder::~Recorder() {
  if (header_ != nullptr) {
    Close();
    munmap(header_, layout_.bytes());
  }
  if (file_ >= 0) close(file_);
}

Status Recorder::Open(std::string* variable) {
  if (plan_.may_use_perf()) {
    Status status = PerfEvents::Open(plan_.detuned_period(), plan_.signal,
                                     kLowestPerfTag, &perf_events_);
    if (!status.ok() && plan_.source == TickSource::kPerf) return status;
    if (status.ok()) plan_.perf_tag = perf_events_->tag();
  }
  const std::string name =
      fmt::format("tickwalk-{:x}", Clock::now().time_since_epoch().count());
  file_ = memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING);
  void* memory = MAP_FAILED;
  if (file_ >= 0 &&
      ftruncate(file_, static_cast<off_t>(layout_.bytes())) == 0 &&
      fcntl(file_, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
    memory = mmap(nullptr, layout_.bytes(), PROT_READ | PROT_WRITE, MAP_SHARED,
                  file_, 0);
  if (memory == MAP_FAILED) {
    return {StatusCode::kSystemError,
            "cannot make memory to share with the program: " +
                std::generic_category().message(errno)};
  }
  header_ = new (memory) RecordingHeader{
      .layout = layout_, .plan = plan_, .pid_namespace = PidNamespace()};
  set_state(SampleBuffer::State::kPaused);
  const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), file_);
  *variable = path + ' ' + std::filesystem::read_symlink(path).string();
  return {};
}

void Recorder::Close() {
  set_state(SampleBuffer::State::kClosed);
  perf_events_.reset();
}

void Recorder::DrainStartUpModules() {
  is_reading_start_up_ = true;
  DrainRecords(layout_.ModulesIn(header_), *this);
  is_reading_start_up_ = false;
}

void Recorder::AddModule(ModuleFile file, uint64_t process, uint32_t image) {
  is_reading_start_up_ ? tree_.AddStartUpModule(std::move(file), process, image)
                       : tree_.AddLateModule(std::move(file), process);
}

void Recorder::AddSample(const SampleView& sample) {
  if (is_reading_start_up_) return;
  // Its modules may have come after this round's look at them.
  if (sampled_images_.insert(sample.image).second) DrainStartUpModules();
  Gatherer::AddSample(sample);
}

void Recorder::Drain() {
  tree_.StartRound();
  DrainStartUpModules();
  DrainRecords(samples(), *this);
  AttachPerfEvents(perf_events_.get());
  const TimePoint now = Clock::now();
  if (now < next_sweep_) return;
  next_sweep_ = now + std::chrono::milliseconds(500);
  tree_.Sweep();
  samples().ReleaseClaims(IsGone);
  layout_.ModulesIn(header_).ReleaseClaims(IsGone);
}

void Recorder::StartPeriod() {
  period_start_ = Clock::now();
  cpu_time_before_ = tree_.CpuTime();
}

RawProfile Recorder::TakePeriod(uint64_t exited,
                                std::vector<std::string>* warnings) {
  Drain();
  const TimePoint start = period_start_;
  const Nanos cpu_time_before = cpu_time_before_;
  StartPeriod();
  tree_.StartRound();
  tree_.Sweep(exited);
  if (header_->uses_sender.load() != 0) plan_.source = TickSource::kSignal;
  RawProfile raw =
      Take(plan_, period_start_ - start, cpu_time_before_ - cpu_time_before);

  *warnings = tree_.ForgetEnded();
  if (header_->images.load() == 0) {
    warnings->emplace_back(
        "the program never loaded the agent, so nothing was sampled. It may "
        "use another C library, or have been "
        "started through a wrapper that clears LD_PRELOAD");
  }
  if (header_->failures.load() != 0 && !std::exchange(has_warned_, true)) {
    const char* failure = header_->first_failure;
    warnings->push_back(
        "a process was not sampled: " +
        Printable({failure, strnlen(failure, sizeof header_->first_failure)}));
  }
  return raw;
}

}  // namespace tickwalk::internal
