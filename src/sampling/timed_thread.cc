// A thread whose ticks the kernel sends: from a timer, and from a perf event
// once somebody has attached one.
#include <optional>
#include <utility>

#include "platform/thread_timer.h"
#include "sampling/sample_record.h"
#include "sampling/sampled_thread.h"
#include "sampling/tick_account.h"
#include "sampling/tick_slot.h"

namespace tickwalk::internal {
namespace {

class TimedThread final : public SampledThread {
 public:
  explicit TimedThread(const Setup& setup)
      : id_(setup.id),
        plan_(setup.plan),
        buffer_(setup.buffer),
        account_(plan_.period, KernelTickLength(),
                 setup.is_new ? CpuUse() : ReadCpuUse(id_)),
        last_wall_tick_(Clock::now() + setup.phase - plan_.period) {}
  ~TimedThread() override { CloseSlot(); }

  bool Start(Nanos phase) {
    if (!timer_.emplace().Create(id_, plan_.is_wall(), plan_.signal))
      return false;
    const Nanos first =
        plan_.is_wall() ? phase + Nanos(1) : account_.FirstExpiry(phase);
    slot_ = TickSlot::Open(id_, plan_.signal, Receive, this);
    timer_->Arm(first, plan_.is_wall() ? plan_.detuned_period() : plan_.period);
    return true;
  }

  bool Close() noexcept override {
    CloseSlot();
    timer_.reset();
    return true;
  }

 private:
  static constexpr Nanos kNotItsOwn{-1};

  static bool Receive(void* data, const Interruption& tick,
                      uintptr_t /*periods*/) noexcept {
    TimedThread& self = *static_cast<TimedThread*>(data);
    const Nanos weight = self.Weigh(tick);
    if (weight > Nanos()) {
      WriteSampleRecord(self.buffer_, self.plan_,
                        RegisterStateFromContext(tick.context), self.id_,
                        weight);
    }
    return weight != kNotItsOwn;
  }

  TICKWALK_NOINLINE Nanos Weigh(const Interruption& tick) {
    if (tick.cause == Interruption::Cause::kPerfEvent &&
        tick.sender == plan_.perf_tag) {
      const Nanos period = plan_.detuned_period();
      if (account_.has_perf_ticks()) return account_.WeighPerfTick(period);
      // System time must be charged at the very kernel tick that finds it.
      constexpr Nanos kAtEachKernelTick = std::chrono::microseconds(10);
      timer_->Arm(kAtEachKernelTick, kAtEachKernelTick);
      return account_.WeighFirstPerfTick(period, ReadCpuUse(id_));
    }
    if (tick.cause != Interruption::Cause::kTimer ||
        tick.sender != timer_->id())
      return kNotItsOwn;
    if (buffer_.state() == SampleBuffer::State::kClosed) timer_->Arm({}, {});
    if (!plan_.is_wall()) return account_.WeighTimerTick(ReadCpuUse(id_));
    const TimePoint now = Clock::now();
    return now - std::exchange(last_wall_tick_, now);
  }

  void CloseSlot() {
    if (slot_ != nullptr) std::exchange(slot_, nullptr)->Close();
  }

  const ThreadId id_;
  const SamplingPlan& plan_;
  const SampleBuffer& buffer_;
  std::optional<ThreadTimer> timer_;
  TickSlot* slot_ = nullptr;
  // The handler's, once the slot is open.
  TickAccount account_;
  TimePoint last_wall_tick_;
};

}  // namespace

std::unique_ptr<SampledThread> StartTimer(const SampledThread::Setup& setup) {
  auto thread = std::make_unique<TimedThread>(setup);
  return thread->Start(setup.phase) ? std::move(thread) : nullptr;
}

}  // namespace tickwalk::internal
