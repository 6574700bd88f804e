// Every thread starts on a CPU timer. The buffer's reader then attaches a perf
// event to each thread that it gets a sample from, so a thread that idles or
// soon ends costs no event. The timer stays, to see system time.
#include <atomic>
#include <set>
#include <tuple>

#include "base/compiler.h"
#include "base/guarded_call.h"
#include "platform/perf_events.h"
#include "platform/thread.h"
#include "sampling/sources/timed_thread.h"

namespace tickwalk::internal {
namespace {

// A tick carries the number of the descriptor that asked for it. A Profiler in
// a recorded program must be able to tell its own from the command's.
constexpr int kHostTag = 40;
constexpr int kLowestCommandTag = 50;

// Two perf events on one thread would lose each other's signals, so only one
// Profiler in a process has them. This holds its fork generation, plus one.
constinit std::atomic<uintptr_t> holder{0};

class PerfThread final : public TimedThread {
 public:
  // System time must be charged at the very kernel tick that finds it. The
  // timer is set for that from the start, so that no tick has to change it.
  explicit PerfThread(const Setup& setup) : TimedThread(setup) {
    constexpr Nanos kAtEachKernelTick = std::chrono::microseconds(10);
    interval_ = kAtEachKernelTick;
  }

 private:
  TICKWALK_HOT std::optional<Charge> Weigh(
      const Interruption& tick, uintptr_t periods) noexcept override {
    if (tick.cause != Interruption::Cause::kPerfEvent || tick.sender == 0 ||
        tick.sender != buffer_.attacher_tag())
      return TimedThread::Weigh(tick, periods);
    const Nanos period = plan_.detuned_period();
    if (account_.has_perf_ticks())
      return Charge{account_.WeighPerfTick(period), ThreadState::kUser};
    return Charge{account_.WeighFirstPerfTick(period, ReadCpuUse(id_)),
                  ThreadState::kUser};
  }
};

class PerfAttacher final : public TickAttacher {
 public:
  ~PerfAttacher() override {
    events_.reset();
    if (is_holder_) holder.store(0);
  }

  Status Open(const SamplingPlan& plan, const SampleBuffer& buffer,
              bool is_in_host) {
    if (is_in_host) {
      const uintptr_t own = ForkGeneration() + 1;
      is_holder_ = holder.exchange(own) != own;
      if (!is_holder_) {
        return {StatusCode::kAlreadyRunning,
                "another Profiler has the perf events: use the source auto"};
      }
      if (!HasOwnDescriptorTable()) {
        return {StatusCode::kUnsupported,
                "perf events need Linux 5.9 or later, to keep them out of the "
                "host's descriptors: use the source auto"};
      }
    }
    Status status =
        PerfEvents::Open(plan.detuned_period(), plan.signal,
                         is_in_host ? kHostTag : kLowestCommandTag, &events_);
    if (status.ok()) buffer.set_attacher_tag(events_->tag());
    return status;
  }

  void NoteActive(uint64_t process, ThreadId thread, uint32_t exec) override {
    active_.emplace(process, thread, exec);
  }

  void Forget(uint64_t process) override { events_->Detach(process); }

  bool Poll() override {
    bool has_attached = false;
    for (const auto& [process, thread, exec] : active_)
      has_attached |= events_->Attach(process, thread, exec);
    active_.clear();
    events_->Sweep();
    return has_attached;
  }

 private:
  bool is_holder_ = false;
  std::unique_ptr<PerfEvents> events_;
  std::set<std::tuple<uint64_t, ThreadId, uint32_t>> active_;
};

Status CheckPerf(const SamplingPlan& plan) {
  // At low rates timers are fine enough, and an event makes every context
  // switch dearer.
  if (!plan.is_source_required && plan.period >= std::chrono::milliseconds(10))
    return Refusal("timers will do");
  // exec drops a timer's pending tick but not an event's, and this one kills.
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
  auto opened = std::make_unique<PerfAttacher>();
  Status status = opened->Open(plan, buffer, is_in_host);
  if (status.ok()) *attacher = std::move(opened);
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
