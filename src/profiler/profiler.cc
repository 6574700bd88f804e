#include "tickwalk/profiler.h"

#include <mutex>
#include <utility>

#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "profiler/collector.h"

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
    Run& run = run_.Get();
    const std::lock_guard lock(run.mutex);
    if (run.collector)
      return {StatusCode::kAlreadyRunning, "the profiler is already running"};
    auto collector = std::make_unique<Collector>(sampling, aggregation);
    Status status = collector->Start();
    if (status.ok()) run.collector = std::move(collector);
    return status;
  }

  Profile Take(bool stop) {
    Run& run = run_.Get();
    std::unique_lock lock(run.mutex);
    if (!run.collector) return {};
    Collector& collector = *run.collector;
    const std::unique_ptr<Collector> ended =
        stop ? std::move(run.collector) : nullptr;
    if (stop) collector.Stop();
    RawProfile raw = collector.Take();
    lock.unlock();
    return std::move(raw).Name();
  }

 private:
  struct Run {
    std::mutex mutex;
    std::unique_ptr<Collector> collector;  // Null while stopped.
  };

  const ProfilerOptions options_;
  ForkLocal<Run> run_;
};

Profiler::Profiler(ProfilerOptions options) noexcept
    : impl_(ValueOrEmpty([&] { return std::make_unique<Impl>(options); })) {}

Profiler::~Profiler() = default;

Status Profiler::Start() noexcept {
  return impl_ ? GuardedCall([this] { return impl_->Start(); }) : OutOfMemory();
}

Profile Profiler::Flush() noexcept {
  return impl_ ? ValueOrEmpty([this] { return impl_->Take(/*stop=*/false); })
               : Profile();
}

Profile Profiler::Stop() noexcept {
  return impl_ ? ValueOrEmpty([this] { return impl_->Take(/*stop=*/true); })
               : Profile();
}

}  // namespace tickwalk
