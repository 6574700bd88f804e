#include "tickwalk/profiler.h"

#include <mutex>
#include <utility>

#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "session/profiler_run.h"

namespace tickwalk {

using namespace internal;

class Profiler::Impl {
 public:
  explicit Impl(const ProfilerOptions& options) : options_(options) {}

  Status Start() {
    SamplingPlan sampling;
    AggregationPlan aggregation;
    if (Status status = MakePlans(options_, &sampling, &aggregation);
        !status.ok())
      return status;
    State& state = state_.Get();
    const std::lock_guard lock(state.mutex);
    if (state.run && state.run->is_running())
      return {StatusCode::kAlreadyRunning, "the profiler is already running"};
    auto run = std::make_unique<ProfilerRun>(sampling, aggregation);
    Status status = run->Start();
    if (status.ok()) state.run = std::move(run);
    return status;
  }

  Profile Take(bool stop) {
    const HeapIgnored not_the_hosts;
    State* state = state_.Peek();
    if (state == nullptr) return {};
    std::unique_lock lock(state->mutex);
    if (!state->run) return {};
    if (stop) state->run->Stop();
    RawProfile raw = state->run->Take();
    if (!state->run->is_running()) state->run.reset();
    lock.unlock();
    return std::move(raw).Name();
  }

 private:
  struct State {
    std::mutex mutex;
    // After Stop it is kept only if its samples could not be handed over.
    std::unique_ptr<ProfilerRun> run;
  };

  const ProfilerOptions options_;
  ForkLocal<State> state_;
};

Profiler::Profiler(ProfilerOptions options) noexcept
    : impl_(ValueOrEmpty([&] { return std::make_unique<Impl>(options); })) {}

Profiler::~Profiler() = default;

Status Profiler::Start() noexcept {
  return impl_ ? GuardedCall([this] { return impl_->Start(); }) : OutOfMemory();
}

Profile Profiler::Flush() noexcept {
  return impl_ ? GuardedProfile([this] { return impl_->Take(/*stop=*/false); })
               : ProfileData::OutOfMemory();
}

Profile Profiler::Stop() noexcept {
  return impl_ ? GuardedProfile([this] { return impl_->Take(/*stop=*/true); })
               : ProfileData::OutOfMemory();
}

}  // namespace tickwalk
