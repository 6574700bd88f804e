// Every thread starts on a CPU timer, and asks the buffer's reader for a perf
// event. The timer stays, to see system time.
#include <memory>
#include <mutex>

#include "base/compiler.h"
#include "base/guarded_call.h"
#include "platform/fork_local.h"
#include "platform/thread.h"
#include "sampling/perf_attacher.h"
#include "sampling/sources/timed_thread.h"

namespace tickwalk::internal {
namespace {

// A tick carries the number of the descriptor that asked for it, which is its
// tag. Each Profiler in a process has two, and the command's are above them
// all.
constexpr int kLowestHostTag = 8;
constexpr int kHostTagPairs = 20;
constexpr int kLowestCommandTag = kLowestHostTag + 2 * kHostTagPairs;

// Null if all are taken. It is free again once the pointer is gone.
std::shared_ptr<const int> TakeHostTag() {
  struct Tags {
    std::mutex mutex;
    std::weak_ptr<const int> taken[kHostTagPairs];
  };
  static constinit Immortal<ForkLocal<Tags>> all;
  Tags& tags = all.value.Get();
  const std::lock_guard lock(tags.mutex);
  for (int pair = 0; pair < kHostTagPairs; ++pair) {
    if (!tags.taken[pair].expired()) continue;
    auto tag = std::make_shared<const int>(kLowestHostTag + 2 * pair);
    tags.taken[pair] = tag;
    return tag;
  }
  return nullptr;
}

class PerfThread final : public TimedThread {
 public:
  // System time must be charged at the very kernel tick that finds it. The
  // timer is set for that from the start, so that no tick has to change it.
  explicit PerfThread(const Setup& setup) : TimedThread(setup) {
    constexpr Nanos kAtEachKernelTick = std::chrono::microseconds(10);
    interval_ = kAtEachKernelTick;
    if (!setup.is_welcomed) return;
    const Nanos age = ThreadCpuTime(id_).value_or(Nanos());
    early_interval_ = std::max(setup.phase - age - buffer_.welcome_delay(),
                               ShortestEarlyInterval(plan_.period));
    first_tick_due_ = age + early_interval_;
    account_.ExpectEarlyTicks(early_interval_);
  }

  bool Start() override {
    if (!TimedThread::Start()) return false;
    // The agent's word that a process has started serves for its first thread.
    if (!plan_.is_of_agent() || id_ != plan_.process)
      WriteTickRequest(buffer_, plan_, id_, early_interval_);
    return true;
  }

 private:
  TICKWALK_HOT std::optional<Charge> Weigh(
      const Interruption& tick, uintptr_t periods) noexcept override {
    const int tag = buffer_.attacher_tag();
    const void* const pc = RegisterStateFromContext(tick.context).pc;
    const TimePoint now = Clock::now();
    if (tick.cause != Interruption::Cause::kPerfEvent || tag == 0 ||
        (tick.sender != tag && tick.sender != tag + 1)) {
      // If the thread has not moved since a perf tick, the kernel's tick fell
      // into the delivery of that one.
      constexpr Nanos kLongestDelivery = std::chrono::microseconds(200);
      if (pc == last_pc_ && now - last_tick_at_ < kLongestDelivery)
        account_.NoteOwnSystemTime();
      return TimedThread::Weigh(tick, periods);
    }
    last_pc_ = pc;
    last_tick_at_ = now;
    const Nanos period = plan_.period;
    if (!account_.has_perf_ticks())
      return Charge{account_.WeighFirstPerfTick(period, ReadCpuUse(id_)),
                    ThreadState::kUser};
    if (tick.sender == tag)
      return Charge{account_.WeighPerfTick(buffer_.IntervalOf(id_), period),
                    ThreadState::kUser};
    const Nanos cpu_time = ThreadCpuTime(id_).value_or(Nanos());
    if (first_tick_due_ != Nanos())
      buffer_.NoteWelcomeDelay(cpu_time - std::exchange(first_tick_due_, {}));
    return Charge{account_.WeighEarlyTick(period, cpu_time),
                  ThreadState::kUser};
  }

  Nanos first_tick_due_{};  // Zero once it has come.
  Nanos early_interval_{};
  // Of the last perf tick.
  const void* last_pc_ = nullptr;
  TimePoint last_tick_at_;
};

Status CheckPerf(const SamplingPlan& plan) {
  // exec drops a timer's pending tick but not an event's, and SIGPROF would
  // kill the next program.
  if (!plan.is_source_required && plan.signal == ResolveSignal(0))
    return Refusal("the signal would outlive exec");
  if (!plan.interrupts_waits()) return kTimerDriver.check(plan);
  return Refusal(
      "perf events count CPU time alone, and this system hides where threads "
      "wait: with the wall clock, use the source "
      "auto, timer or signal");
}

std::string DescribePerf(const SamplingPlan& plan, bool has_attached,
                         std::vector<std::string>* warnings) {
  if (plan.is_source_required && IsQueuedSignal(plan.signal)) {
    warnings->emplace_back(
        "perf events were not used, since real-time signals from them could "
        "pile up. Use a signal below 32");
  }
  return has_attached ? "perf events"
                      : kTimerDriver.describe(plan, false, warnings);
}

Status OpenAttacher(const SamplingPlan& plan, const SampleBuffer& buffer,
                    bool is_in_host, std::unique_ptr<TickAttacher>* attacher) {
  // Nothing limits how many signals a perf event queues for a blocked thread.
  if (IsQueuedSignal(plan.signal)) return {};
  if (is_in_host && !HasOwnDescriptorTable()) {
    return {StatusCode::kUnsupported,
            "perf events need Linux 5.9 or later, to keep them out of the "
            "host's descriptors: use the source auto"};
  }
  std::shared_ptr<const int> tag =
      is_in_host ? TakeHostTag() : std::make_shared<int>(kLowestCommandTag);
  if (!tag) {
    return {StatusCode::kAlreadyRunning,
            "20 other Profilers have perf events: use the source auto"};
  }
  std::unique_ptr<PerfEvents> events;
  Status status = PerfEvents::Open(plan.signal, *tag, &events);
  if (status.ok())
    *attacher =
        MakePerfAttacher(plan, buffer, std::move(events), std::move(tag));
  return status;
}

}  // namespace

constinit const TickDriver kPerfDriver = {
    .name = "perf",
    .is_polled = false,
    .check = CheckPerf,
    .make_thread = [](const auto& setup) -> SampledThread* {
      return new PerfThread(setup);
    },
    .describe = DescribePerf,
    .open_attacher = OpenAttacher};

}  // namespace tickwalk::internal
