#include "session/session.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/guarded_call.h"
#include "model/text.h"
#include "platform/sandbox.h"
#include "platform/thread_timer.h"
#include "platform/thread_wait.h"
#include "sampling/linked_runtime.h"

namespace tickwalk::internal {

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
  CheckSandbox(/*wants_perf_events=*/options.source == TickSource::kPerf);
  const Nanos period = Nanos(std::chrono::seconds(1)) / options.rate_hz;
  *sampling = {
      period,
      options.max_frames,
      options.signal,
      options.unwinder,
      options.clock,
      options.clock == ProfileClock::kWall ? WhyWaitsAreHidden() : nullptr,
      options.wake_waiting_threads || !InterruptsWakeThreads(),
      options.source,
      options.source != TickSource::kAuto};
  // Ticks that fall together hide each other. If this period were close to the
  // recording's, they would do so many times in a row and skew both profiles.
  if (IsRecorded()) sampling->detuning = -611;
  *aggregation = {period,
                  options.symbolize,
                  options.keep_times,
                  options.memory_limit,
                  options.fetch_debug_data,
                  options.symbol_cache_limit};
  return {};
}

Nanos Session::poll_interval() const {
  constexpr Nanos kLongest = std::chrono::milliseconds(50);
  // While every thread waits, waking up is most of what the reader costs.
  if (plan_.watches_waits() &&
      Clock::now() - last_run_ > std::chrono::seconds(1))
    return kLongest;
  return std::clamp<Nanos>(20 * plan_.period, std::chrono::milliseconds(5),
                           kLongest);
}

Status Session::OpenSource(bool is_in_host) {
  const auto open = DriverOf(plan_.source).open_attacher;
  if (open == nullptr) return {};
  Status status = open(plan_, buffer_, is_in_host, &attacher_);
  return plan_.is_source_required ? std::move(status) : Status();
}

void Session::Poll() {
  Drain();
  if (attacher_) has_attached_ |= attacher_->Poll();
}

void Session::Drain() {
  target_.StartRound();
  const size_t from_last_round = ended_.size();
  DrainRecords(buffer_, *this);
  for (const ThreadNews& thread : ended_)
    aggregator_.RenameThread(thread.thread, thread.name);
  for (const ThreadNews& thread : std::span(ended_).first(from_last_round))
    NoteEnd(thread);
  ended_.erase(ended_.begin(),
               ended_.begin() + static_cast<std::ptrdiff_t>(from_last_round));
}

void Session::NoteEnd(const ThreadNews& thread) {
  if (!unsampled_) return;
  const std::string command(target_.CommandOf(thread.image));
  const std::string program = BaseName(command.substr(0, command.find(' ')));
  // The kernel names a process's first thread after its program.
  const std::string name = !thread.name.empty()
                               ? thread.name
                               : program.substr(0, sizeof(ShortName) - 1);
  unsampled_->NoteEnd({thread.process, thread.thread, name, command, program,
                       thread.cpu_time,
                       thread.thread == thread.process ? 1 : 0});
}

void Session::AddSample(const SampleView& sample) {
  if (!IsOffCpu(sample.thread_state)) {
    NoteActive(sample.process, sample.thread, sample.image);
    last_run_ = sample.time;
  }
  has_hidden_waits_ |=
      sample.thread_state == ThreadState::kWaiting && sample.frames.empty();
  UnsampledTime::Sampled* const sampled =
      unsampled_ ? &unsampled_->SampledOf(sample.thread) : nullptr;
  // Nothing after this may throw, since the sample would then be read again.
  const uint32_t index = aggregator_.AddSample(sample);
  if (sampled != nullptr) *sampled = {sampled->time + sample.weight, index};
}

void Session::AddThread(const ThreadNews& news) {
  target_.AddProcess(news.process, news.image);
  if (news.is_ending) ended_.push_back(news);
}

void Session::StartPeriod(Nanos cpu_time) {
  period_start_ = Clock::now();
  cpu_time_before_ = cpu_time;
}

RawProfile Session::TakePeriod(Nanos cpu_time) {
  const TimePoint end = Clock::now();
  RawProfile raw = MakeProfile(cpu_time, end, /*is_copy=*/false);
  period_start_ = end;
  cpu_time_before_ = cpu_time;
  return raw;
}

RawProfile Session::PeekPeriod(Nanos cpu_time) {
  return MakeProfile(cpu_time, Clock::now(), /*is_copy=*/true);
}

void Session::DescribeWallClock(std::string* source,
                                std::vector<std::string>* warnings) const {
  if (plan_.interrupts_waits()) {
    warnings->push_back(fmt::format(
        "{}, so waiting threads were interrupted. That can make calls fail "
        "with EINTR and restart timeouts, and the samples have no states",
        plan_.why_waits_are_hidden));
    return;
  }
  *source += ", and the kernel's view of waiting threads";
  if (has_hidden_waits_ && plan_.why_waits_are_hidden != nullptr) {
    warnings->push_back(fmt::format(
        "{}, so waits have their time but no stack. --wake-waiting-threads, or "
        "the option wake_waiting_threads, gets those by interrupting them, "
        "which can make calls fail with EINTR",
        plan_.why_waits_are_hidden));
  } else if (has_hidden_waits_) {
    warnings->emplace_back(
        "some waits have no stack, since /proc/self/task/TID/syscall is "
        "refused once a process has changed its user. It can allow that again "
        "with prctl(PR_SET_DUMPABLE, 1)");
  }
}

void Session::ChargeUnsampledTime() {
  unsampled_.emplace(std::max(plan_.period, KernelTickLength()));
}

void Session::AddUnsampledTime(Nanos used, std::vector<std::string>* warnings) {
  Drain();  // A thread's end counts one round after it is read.
  for (const UnsampledTime::StandIns& threads : unsampled_->TakeStandIns()) {
    for (const auto& [sample, weight] : threads.added)
      aggregator_.AddWeight(sample, weight);
    if (!threads.are_few) continue;
    warnings->push_back(fmt::format(
        "the short threads of {} got few ticks, as they do on busy CPUs. Their "
        "time is {:.3f} s, and only {} samples stand for it",
        threads.program, std::chrono::duration<double>(threads.used).count(),
        threads.ticks));
  }
  for (const UnsampledTime::Share& share :
       unsampled_->Take(std::max(used - aggregator_.weight(), Nanos())))
    aggregator_.AddUnsampled(share);
}

RawProfile Session::MakeProfile(Nanos cpu_time, TimePoint end, bool is_copy) {
  Drain();
  const Nanos used = cpu_time - cpu_time_before_;
  std::vector<std::string> warnings;
  if (unsampled_ && !is_copy) AddUnsampledTime(used, &warnings);
  std::string source =
      DriverOf(plan_.source).describe(plan_, has_attached_, &warnings);
  if (plan_.is_wall()) DescribeWallClock(&source, &warnings);
  RawProfile raw = aggregator_.Take(period_start_, is_copy);
  ProfileData& data = *raw.data;
  data.source = std::move(source);
  data.warnings = std::move(warnings);
  data.stats.duration = end - period_start_;
  data.start_time = std::chrono::system_clock::now().time_since_epoch() -
                    (Clock::now() - period_start_);
  if (plan_.is_wall()) {
    data.quantity.type = "wall";
  } else {
    data.stats.missed_time = std::max(used - data.stats.sampled_time, Nanos());
  }
  return raw;
}

}  // namespace tickwalk::internal
