// The sender reads the thread's CPU clock, and owes it a tick for each whole
// period used. The tick is sent only while the thread is running or about to,
// so time is never charged to a sleep; until then the debt is carried. Where
// the wall clock has to interrupt waits, a tick is owed, and sent, whatever the
// thread is doing.
#include <algorithm>
#include <cerrno>
#include <utility>

#include "platform/thread_list.h"
#include "platform/thread_timer.h"
#include "sampling/tick_driver.h"

namespace tickwalk::internal {
namespace {

class PolledThread final : public SampledThread {
 public:
  explicit PolledThread(const Setup& setup)
      : SampledThread(setup), phase_(setup.phase) {}

  bool Start() override {
    const std::optional<Nanos> cpu_time = ThreadCpuTime(id_);
    if (!cpu_time) return false;
    last_cpu_time_ = *cpu_time;
    account_ = ClockAccount(TimeToCharge(*cpu_time) - phase_);
    OpenSlot();
    return true;
  }
  bool is_idle() const override { return unchanged_polls_ >= kPollsUntilIdle; }

  void Poll() override {
    const std::optional<Nanos> cpu_time = ThreadCpuTime(id_);
    if (!cpu_time) return;
    // A clock that runs backwards is a new thread's, with the same id.
    if (*cpu_time < last_cpu_time_)
      account_ = ClockAccount(TimeToCharge(*cpu_time));
    const bool is_active =
        std::exchange(last_cpu_time_, *cpu_time) != *cpu_time ||
        plan_.interrupts_waits();
    unchanged_polls_ =
        is_active ? 0 : std::min(unchanged_polls_ + 1, kPollsUntilIdle);

    const int64_t periods =
        account_.DuePeriods(TimeToCharge(*cpu_time), plan_.period);
    if (periods == 0 || !is_active) return;
    // A clock that still advances shows a running thread, without the cost of
    // asking. Ask all the same if the last tick was not taken.
    ThreadActivity activity;
    if (slot_->has_due() ||
        (!plan_.interrupts_waits() && ThreadCpuTime(id_) == cpu_time))
      activity = QueryThreadActivity(id_, plan_.signal);
    if (!activity.runnable && !activity.blocks_signal &&
        !plan_.interrupts_waits())
      return;
    // Time with the signal blocked is missed, not charged to where that ends.
    account_.TakePeriods(periods, plan_.period);
    if (!activity.blocks_signal) slot_->Send(static_cast<uintptr_t>(periods));
  }

 private:
  static constexpr int kPollsUntilIdle = 100;

  std::optional<Charge> Weigh(const Interruption& /*tick*/,
                              uintptr_t periods) noexcept override {
    if (periods == 0) return std::nullopt;
    return Charge{static_cast<int64_t>(periods) * plan_.period,
                  plan_.interrupts_waits() ? ThreadState::kUnknown
                                           : ThreadState::kRunning};
  }

  Nanos TimeToCharge(Nanos cpu_time) const {
    return plan_.interrupts_waits() ? Nanos(Clock::now().time_since_epoch())
                                    : cpu_time;
  }

  const Nanos phase_;
  ClockAccount account_;
  Nanos last_cpu_time_{};
  int unchanged_polls_ = 0;
};

// A tick that meets a thread on its way into `poll` makes that call fail. So
// the sender is the default only on a system that has nothing better.
Status CheckSender(const SamplingPlan& plan) {
  if (plan.is_source_required || plan.interrupts_waits()) return {};
  if (ThreadTimer timer;
      !timer.Create(CurrentThreadId(), /*is_wall=*/false, plan.signal) &&
      (errno == ENOTSUP || errno == EINVAL))
    return {};
  return {StatusCode::kUnsupported,
          "per-thread timers are refused, by a sandbox or by ulimit -i. Allow "
          "them, or use the source signal, which can make calls fail with "
          "EINTR"};
}

}  // namespace

constinit const TickDriver kSignalDriver = {
    .name = "signal",
    .is_polled = true,
    .check = CheckSender,
    .make_thread = [](const auto& setup) -> SampledThread* {
      return new PolledThread(setup);
    },
    .describe = [](const SamplingPlan&, bool,
                   auto*) { return std::string("sender thread"); },
    .open_attacher = nullptr};

}  // namespace tickwalk::internal
