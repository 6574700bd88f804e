#include "tickwalk/flight_recorder.h"

#include <map>
#include <mutex>

#include "analysis/time_filter.h"
#include "base/guarded_call.h"
#include "model/merge.h"
#include "platform/fork_local.h"
#include "session/profiler_run.h"

namespace tickwalk {

using namespace internal;

namespace {

// The window is kept as this many parts, and the one that is under way.
constexpr int kParts = 10;

RawProfile Join(const std::vector<RawProfile>& parts, Nanos window) {
  Merger merger;
  std::map<std::string, const SymbolSource*> sources;
  for (const RawProfile& part : parts) {
    static_cast<void>(merger.Add(*part.data));  // They are of one kind.
    for (size_t i = 0; i < part.sources.size(); ++i)
      sources[part.data->mappings[i].path] = &part.sources[i];
  }
  RawProfile joined = {std::make_shared<ProfileData>(merger.Take()),
                       {},
                       parts.back().naming,
                       parts.back().cache};
  ProfileData& data = *joined.data;
  for (const ProfileData::Mapping& mapping : data.mappings)
    joined.sources.push_back(*sources[mapping.path]);

  const Nanos excess = std::max(data.stats.duration - window, Nanos());
  KeepStretch(data, excess, Nanos::max(), /*keeps_untimed=*/true);
  for (ProfileData::Tick& tick : data.timeline) tick.time -= excess;
  for (KeptSpan& span : data.spans) span.end -= excess;
  data.start_time += excess;
  data.stats.duration -= excess;
  return joined;
}

}  // namespace

class FlightRecorder::Impl {
 public:
  Impl(Nanos window, const ProfilerOptions& options)
      : window_(window), options_(options) {
    options_.keep_times = true;
    options_.memory_limit /= kParts + 1;
  }

  Status Start() {
    if (window_ < std::chrono::milliseconds(100) ||
        window_ > std::chrono::hours(1))
      return Refusal("the window is out of range: use 100 ms to an hour");
    if (options_.heap)
      return Refusal(
          "a flight recorder cannot sample the heap: use a Profiler beside it");
    State& state = state_.Get();
    const std::lock_guard lock(state.mutex);
    if (state.run)
      return {StatusCode::kAlreadyRunning,
              "the flight recorder is already running"};
    SamplingPlan sampling;
    AggregationPlan aggregation;
    if (Status status = MakePlans(options_, &sampling, &aggregation);
        !status.ok())
      return status;
    auto run = std::make_unique<ProfilerRun>(sampling, aggregation);
    run->KeepWindows(window_ / kParts, kParts);
    Status status = run->Start();
    if (status.ok()) state.run = std::move(run);
    return status;
  }

  Profile Take() {
    State* state = state_.Peek();
    if (state == nullptr) return {};
    std::unique_lock lock(state->mutex);
    if (!state->run) return {};
    const std::vector<RawProfile> parts = state->run->RecentWindows();
    lock.unlock();
    return Join(parts, window_).Name();
  }

  void Stop() {
    State* state = state_.Peek();
    if (state == nullptr) return;
    const std::lock_guard lock(state->mutex);
    state->run.reset();
  }

 private:
  struct State {
    std::mutex mutex;
    std::unique_ptr<ProfilerRun> run;
  };

  const Nanos window_;
  ProfilerOptions options_;
  ForkLocal<State> state_;
};

FlightRecorder::FlightRecorder(std::chrono::nanoseconds window,
                               ProfilerOptions options) noexcept
    : impl_(new (std::nothrow) Impl(window, options)) {}
FlightRecorder::~FlightRecorder() = default;

Status FlightRecorder::Start() noexcept {
  return impl_ ? GuardedCall([this] { return impl_->Start(); }) : OutOfMemory();
}

Profile FlightRecorder::Take() noexcept {
  return impl_ ? GuardedProfile([this] { return impl_->Take(); })
               : ProfileData::OutOfMemory();
}

void FlightRecorder::Stop() noexcept {
  if (impl_) impl_->Stop();
}

}  // namespace tickwalk
