#include "tickwalk/profiler.h"

#include <fmt/format.h>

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
    if (Status status = CheckOptions(); !status.ok()) return status;
    Run& run = run_.Get();
    const std::lock_guard lock(run.mutex);
    if (run.collector)
      return {StatusCode::kAlreadyRunning, "the profiler is already running"};
    const Nanos period = Nanos(std::chrono::seconds(1)) / options_.rate_hz;
    auto collector = std::make_unique<Collector>(
        SamplingPlan{period, options_.max_frames, options_.signal,
                     options_.unwinder},
        AggregationPlan{period, "sender thread", options_.symbolize,
                        options_.keep_times, options_.memory_limit});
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

  Status CheckOptions() const {
    constexpr int kMaxRate = 10'000;
    constexpr size_t kMaxFrames = 16'384;
    if (options_.rate_hz < 1 || options_.rate_hz > kMaxRate) {
      return {StatusCode::kInvalidArgument,
              fmt::format("rate_hz {} is out of range: use 1 to {}",
                          options_.rate_hz, kMaxRate)};
    }
    if (options_.max_frames < 1 || options_.max_frames > kMaxFrames) {
      return {StatusCode::kInvalidArgument,
              fmt::format("max_frames {} is out of range: use 1 to {}",
                          options_.max_frames, kMaxFrames)};
    }
    return {};
  }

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
