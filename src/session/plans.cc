#include "session/plans.h"

#include <fmt/format.h>

#include "base/guarded_call.h"
#include "model/text.h"
#include "platform/sandbox.h"
#include "platform/thread_wait.h"
#include "sampling/tick_driver.h"

namespace tickwalk::internal {

namespace {

Status ReadTags(const Tags& given, std::map<std::string, std::string>& tags) {
  constexpr size_t kMaxTags = 24;
  if (given.has_overflowed()) return Refusal("the tags take more than 2 KiB");
  ForEachLabel(given.text(), [&](std::string_view key, std::string_view value) {
    tags[std::string(key)] = value;
  });
  if (tags.size() > kMaxTags)
    return Refusal(fmt::format("{} tags are too many: use up to {}",
                               tags.size(), kMaxTags));
  for (const auto& [key, value] : tags) {
    const char* fault =
        key.empty() || value.empty()         ? "needs a key and a value"
        : key.find('=') != std::string::npos ? "has = in its key"
        : StartsWithOneOf(key + '=',
                          "tickwalk.|pid=|tid=|thread=|vm_state=|tick_time=|"
                          "syscall=|lock=|holder=|awaits=|block=|span=")
            ? "has a key that tickwalk uses itself"
            : nullptr;
    if (fault != nullptr)
      return Refusal(
          fmt::format("the tag '{}' {}", Printable(key.substr(0, 80)), fault));
  }
  return {};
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
  if (options.clock > ProfileClock::kWall ||
      static_cast<size_t>(options.source) > TickDrivers().size())
    return Refusal("no such clock or source");
  constexpr uint64_t kMaxHeapInterval = 1 << 30;
  if (options.heap &&
      (options.heap_interval < 1 || options.heap_interval > kMaxHeapInterval))
    return Refusal(
        fmt::format("the heap interval {} is out of range: use 1 to {} bytes",
                    options.heap_interval, kMaxHeapInterval));
  std::map<std::string, std::string> tags;
  if (Status status = ReadTags(options.tags, tags); !status.ok()) return status;
  CheckSandbox(/*wants_perf_events=*/options.source == TickSource::kPerf);
  const Nanos period = Nanos(std::chrono::seconds(1)) / options.rate_hz;
  *sampling = {
      {period, options.max_frames, options.signal, options.unwinder,
       options.clock,
       options.clock == ProfileClock::kWall && WhyWaitsAreHidden() != nullptr,
       options.wake_waiting_threads || !InterruptsWakeThreads(), options.source,
       options.source != TickSource::kAuto}};
  *aggregation = {period,
                  options.symbolize,
                  options.keep_times,
                  options.memory_limit,
                  options.fetch_debug_data,
                  options.symbol_cache_limit};
  aggregation->heap_interval = sampling->heap_interval =
      options.heap ? options.heap_interval : 0;
  aggregation->tags = std::move(tags);
  aggregation->is_wall = sampling->is_wall();
  aggregation->knows_cpu_time = !sampling->interrupts_waits();
  return {};
}

}  // namespace tickwalk::internal
