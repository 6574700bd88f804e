#include "profiler/gatherer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/guarded_call.h"
#include "platform/thread_timer.h"

namespace tickwalk::internal {
namespace {

std::string DescribeSource(const SamplingPlan& plan, bool has_perf_events) {
  if (plan.source == TickSource::kSignal) return "sender thread";
  if (plan.is_wall()) return "wall-clock timers";
  if (has_perf_events) return "perf events";
  const std::chrono::duration<double, std::milli> resolution =
      std::max(plan.period, KernelTickLength());
  return fmt::format("CPU timers ({:.3g} ms resolution)", resolution.count());
}

}  // namespace

Status MakePlans(const ProfilerOptions& options, SamplingPlan* sampling,
                 AggregationPlan* aggregation) {
  constexpr int kMaxRate = 10'000;
  constexpr size_t kMaxFrames = 16'384;
  if (options.rate_hz < 1 || options.rate_hz > kMaxRate) {
    return Refusal(fmt::format("rate_hz {} is out of range: use 1 to {}",
                               options.rate_hz, kMaxRate));
  }
  if (options.max_frames < 1 || options.max_frames > kMaxFrames) {
    return Refusal(fmt::format("max_frames {} is out of range: use 1 to {}",
                               options.max_frames, kMaxFrames));
  }
  if (options.clock > ProfileClock::kWall || options.source > TickSource::kPerf)
    return Refusal("no such clock or source");
  const Nanos period = Nanos(std::chrono::seconds(1)) / options.rate_hz;
  *sampling = {period,           options.max_frames, options.signal,
               options.unwinder, options.clock,      options.source};
  *aggregation = {period, options.symbolize, options.keep_times,
                  options.memory_limit};
  if (sampling->is_wall() && options.source == TickSource::kPerf) {
    return Refusal(
        "perf events count CPU time alone: with the wall clock, use the source "
        "auto, timer or signal");
  }
  return {};
}

Nanos DrainInterval(const SamplingPlan& plan) {
  return std::clamp<Nanos>(20 * plan.period, std::chrono::milliseconds(5),
                           std::chrono::milliseconds(50));
}

void Gatherer::AddSample(const SampleView& sample) {
  aggregator_.AddSample(sample);
  NoteActive(sample.process, sample.thread, sample.image);
}

void Gatherer::AttachPerfEvents(PerfEvents* events) {
  if (events != nullptr) {
    for (const auto& [process, thread, image] : active_)
      has_perf_events_ |= events->Attach(process, thread, image);
    events->Sweep();
  }
  active_.clear();
}

RawProfile Gatherer::Take(const SamplingPlan& plan, Nanos duration,
                          Nanos cpu_time) {
  RawProfile raw = aggregator_.Take();
  ProfileData& data = raw.data;
  data.source = DescribeSource(plan, has_perf_events_);
  data.is_wall = plan.is_wall();
  data.start_time =
      std::chrono::system_clock::now().time_since_epoch() - duration;
  data.stats.duration = duration;
  if (!plan.is_wall()) {
    data.stats.missed_time =
        std::max(cpu_time - data.stats.sampled_time, Nanos());
  }
  return raw;
}

}  // namespace tickwalk::internal
