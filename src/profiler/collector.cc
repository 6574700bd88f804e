#include "profiler/collector.h"

#include <atomic>
#include <utility>

#include "base/guarded_call.h"
#include "platform/thread.h"
#include "platform/thread_list.h"

namespace tickwalk::internal {
namespace {

// Free in the collector's own descriptor table, and not the command's.
constexpr int kPerfTag = 40;

// Two perf events on one thread would lose each other's signals, so one
// collector in a process has them. This holds its fork generation, plus one.
constinit std::atomic<uintptr_t> perf_holder{0};

}  // namespace

Collector::Collector(const SamplingPlan& sampling,
                     const AggregationPlan& aggregation)
    : plan_(sampling),
      shape_(BufferShapeFor(sampling.max_frames)),
      memory_(new std::byte[shape_.bytes()]),
      buffer_(memory_.get(), shape_),
      gatherer_(aggregation, process_) {
  buffer_.Clear();
}

Status Collector::Start() {
  const uintptr_t holder = ForkGeneration() + 1;
  if (plan_.may_use_perf() && perf_holder.exchange(holder) != holder)
    plan_.perf_tag = kPerfTag;
  if (Status status = StartProcessSampler(plan_, buffer_, &sampler_);
      !status.ok())
    return status;
  plan_ = sampler_->plan();
  taken_at_ = Clock::now();
  cpu_time_taken_ = sampler_->HostCpuTime();
  gatherer_.NoteActive(plan_.process, CurrentThreadId(), plan_.image);
  thread_ = StartHelperThread("tickwalk-gather", [this] { Run(); });
  // A system's first perf event takes long to open, so only wait if need be.
  if (plan_.source != TickSource::kPerf) return {};
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return perf_status_.has_value(); });
  return *perf_status_;
}

void Collector::Stop() noexcept {
  if (thread_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      buffer_.set_state(SampleBuffer::State::kClosed);
      sampler_->HostCpuTime();  // Notes the thread's own, while it can be read.
      is_stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();  // Its perf events must end before the handler goes.
  }
  if (sampler_) sampler_->Stop();
  if (std::exchange(plan_.perf_tag, -1) >= 0) perf_holder.store(0);
}

Status Collector::OpenPerfEvents(std::unique_ptr<PerfEvents>* events) const {
  if (!plan_.may_use_perf()) return {};
  if (plan_.perf_tag < 0) {
    return {StatusCode::kAlreadyRunning,
            "another Profiler has the perf events: use the source auto"};
  }
  if (!HasOwnDescriptorTable()) {
    return {StatusCode::kUnsupported,
            "perf events need Linux 5.9 or later, to keep them out of the "
            "host's descriptors: use the source auto"};
  }
  return PerfEvents::Open(plan_.detuned_period(), plan_.signal, kPerfTag,
                          events);
}

void Collector::Run() {
  std::unique_ptr<PerfEvents> events;
  Status opened = GuardedCall([&] { return OpenPerfEvents(&events); });
  std::unique_lock lock(mutex_);
  perf_status_ = std::move(opened);
  changed_.notify_all();
  while (!is_stopping_) {
    // Without memory the buffer fills, and the loss is counted there.
    static_cast<void>(GuardedCall([&] {
      sampler_->FindThreads();
      RefreshModules();
      Drain();
      gatherer_.AttachPerfEvents(events.get());
      return Status();
    }));
    changed_.wait_for(lock, DrainInterval(plan_),
                      [this] { return is_stopping_; });
  }
}

void Collector::Drain() {
  process_.UpdateModules();
  DrainRecords(buffer_, gatherer_);
}

RawProfile Collector::Take() {
  const std::lock_guard lock(mutex_);
  const TimePoint now = Clock::now();
  const Nanos cpu_time = sampler_->HostCpuTime();
  Drain();
  return gatherer_.Take(plan_, now - std::exchange(taken_at_, now),
                        cpu_time - std::exchange(cpu_time_taken_, cpu_time));
}

}  // namespace tickwalk::internal
