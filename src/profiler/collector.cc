#include "profiler/collector.h"

#include <algorithm>
#include <utility>

#include "base/guarded_call.h"
#include "platform/thread.h"

namespace tickwalk::internal {

Status Collector::Start() {
  if (Status status = StartProcessSampler(plan_, &sampler_); !status.ok())
    return status;
  taken_at_ = Clock::now();
  cpu_time_taken_ = sampler_->HostCpuTime();
  thread_ = StartHelperThread("tickwalk-gather", [this] { Run(); });
  return {};
}

void Collector::Stop() noexcept {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    sampler_->Stop();
    is_stopping_ = true;
  }
  stop_requested_.notify_one();
  thread_.join();
}

void Collector::Run() {
  constexpr auto kInterval = std::chrono::milliseconds(10);
  std::unique_lock lock(mutex_);
  while (!stop_requested_.wait_for(lock, kInterval,
                                   [this] { return is_stopping_; })) {
    // Without memory the rings fill, and the loss is counted there.
    static_cast<void>(GuardedCall([this] {
      sampler_->FindThreads();
      Drain();
      return Status();
    }));
  }
}

void Collector::Drain() {
  aggregator_.UpdateModules();
  sampler_->Drain(aggregator_);
}

RawProfile Collector::Take() {
  const std::lock_guard lock(mutex_);
  const TimePoint now = Clock::now();
  const Nanos cpu_time = sampler_->HostCpuTime();
  Drain();
  RawProfile raw = aggregator_.Take();
  ProfileStats& stats = raw.data.stats;
  stats.duration = now - std::exchange(taken_at_, now);
  raw.data.start_time =
      std::chrono::system_clock::now().time_since_epoch() - stats.duration;
  stats.missed_time = std::max(
      cpu_time - std::exchange(cpu_time_taken_, cpu_time) - stats.sampled_time,
      Nanos());
  return raw;
}

}  // namespace tickwalk::internal
