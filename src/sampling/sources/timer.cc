#include <cerrno>
#include <cstdio>
#include <system_error>

#include "sampling/sources/timed_thread.h"

namespace tickwalk::internal {
namespace {

constexpr Nanos kNever = std::chrono::years(50);

Status CheckTimers(const SamplingPlan& plan) {
  errno = EAGAIN;
  ThreadTimer timer;
  if (TimerBudget() > 0 &&
      timer.Create(CurrentThreadId(), plan.interrupts_waits(), plan.signal) &&
      timer.Arm(Nanos(), Nanos()))
    return {};
  return {StatusCode::kUnsupported,
          "per-thread timers are refused (" +
              std::generic_category().message(errno) +
              "): use the source signal, which can make calls fail with EINTR"};
}

std::string DescribeTimers(const SamplingPlan& plan, bool /*has_attached*/,
                           std::vector<std::string>* /*warnings*/) {
  if (plan.interrupts_waits()) return "wall-clock timers";
  const std::chrono::duration<double, std::milli> resolution =
      std::max(plan.period, KernelTickLength());
  char text[64];
  std::snprintf(text, sizeof text, "CPU timers (%.3g ms resolution)",
                resolution.count());
  return text;
}

}  // namespace

TimedThread::TimedThread(const Setup& setup)
    : SampledThread(setup),
      // On the wall clock it is a little short of the period. Otherwise work
      // that repeats at a round interval would be caught at the same point
      // every time.
      interval_(plan_.interrupts_waits() ? plan_.period * 9827 / 10'000
                                         : plan_.period),
      account_(plan_.period, KernelTickLength(),
               setup.is_new ? CpuUse() : ReadCpuUse(id_)),
      phase_(setup.phase),
      wall_account_(Clock::now().time_since_epoch() + setup.phase -
                    plan_.period) {}

bool TimedThread::Start() {
  if (!timer_.Create(id_, plan_.interrupts_waits(), plan_.signal)) return false;
  if (plan_.interrupts_waits() && end_watch_.Create(id_, false, plan_.signal))
    end_watch_.Arm(kNever, kNever);
  const Nanos first = plan_.interrupts_waits() ? phase_ + Nanos(1)
                                               : account_.FirstExpiry(phase_);
  OpenSlot();
  timer_.Arm(first, interval_);
  return true;
}

std::optional<Charge> TimedThread::Weigh(const Interruption& tick,
                                         uintptr_t /*periods*/) noexcept {
  if (tick.cause != Interruption::Cause::kTimer || tick.sender != timer_.id())
    return std::nullopt;
  if (buffer_.stops_timers()) timer_.Arm(kNever, kNever);
  if (plan_.interrupts_waits())
    return Charge{wall_account_.TakeAll(Clock::now().time_since_epoch())};
  const CpuUse use = ReadCpuUse(id_);
  if (interval_ < plan_.period && !account_.IsDue(use)) return Charge();
  return account_.WeighTimerTick(use);
}

constinit const TickDriver kTimerDriver = {
    .name = "timer",
    .is_polled = false,
    .check = CheckTimers,
    .make_thread = [](const auto& setup) -> SampledThread* {
      return new TimedThread(setup);
    },
    .describe = DescribeTimers,
    .open_attacher = nullptr};

}  // namespace tickwalk::internal
