// The sender reads the thread's CPU clock, and owes it a tick for each whole
// period used. The tick is sent only while the thread is running or about to,
// so time is never charged to a sleep; until then the debt is carried. On the
// wall clock a tick is owed, and sent, whatever the thread is doing.
#include <algorithm>
#include <utility>

#include "platform/thread_list.h"
#include "sampling/sample_record.h"
#include "sampling/sampled_thread.h"
#include "sampling/tick_slot.h"

namespace tickwalk::internal {
namespace {

class PolledThread final : public SampledThread {
 public:
  PolledThread(const Setup& setup, Nanos cpu_time)
      : id_(setup.id),
        plan_(setup.plan),
        buffer_(setup.buffer),
        slot_(TickSlot::Open(id_, plan_.signal, Receive, this)),
        charged_until_(TimeToCharge(cpu_time) - setup.phase),
        last_cpu_time_(cpu_time) {}
  ~PolledThread() override { CloseSlot(); }

  bool Close() noexcept override { return CloseSlot(); }
  bool is_idle() const override { return unchanged_polls_ >= kPollsUntilIdle; }

  void Poll() override {
    const std::optional<Nanos> cpu_time = ThreadCpuTime(id_);
    if (!cpu_time || slot_ == nullptr) return;
    // A clock that runs backwards is a new thread's, with the same id.
    if (*cpu_time < last_cpu_time_) charged_until_ = TimeToCharge(*cpu_time);
    const bool is_active =
        std::exchange(last_cpu_time_, *cpu_time) != *cpu_time ||
        plan_.is_wall();
    unchanged_polls_ =
        is_active ? 0 : std::min(unchanged_polls_ + 1, kPollsUntilIdle);

    const int64_t periods =
        (TimeToCharge(*cpu_time) - charged_until_) / plan_.period;
    if (periods == 0 || !is_active) return;
    // A clock that still advances shows a running thread, without the cost of
    // asking. Ask all the same if the last tick was not taken.
    ThreadActivity activity;
    if (slot_->has_due() ||
        (!plan_.is_wall() && ThreadCpuTime(id_) == cpu_time))
      activity = QueryThreadActivity(id_, plan_.signal);
    if (!activity.runnable && !activity.blocks_signal && !plan_.is_wall())
      return;
    // Time with the signal blocked is missed, not charged to where that ends.
    charged_until_ += periods * plan_.period;
    if (!activity.blocks_signal) slot_->Send(static_cast<uintptr_t>(periods));
  }

 private:
  static constexpr int kPollsUntilIdle = 100;

  static bool Receive(void* data, const Interruption& tick,
                      uintptr_t periods) noexcept {
    if (periods == 0) return false;
    const PolledThread& self = *static_cast<PolledThread*>(data);
    WriteSampleRecord(self.buffer_, self.plan_,
                      RegisterStateFromContext(tick.context), self.id_,
                      static_cast<int64_t>(periods) * self.plan_.period);
    return true;
  }

  Nanos TimeToCharge(Nanos cpu_time) const {
    return plan_.is_wall() ? Nanos(Clock::now().time_since_epoch()) : cpu_time;
  }
  bool CloseSlot() {
    return slot_ != nullptr && std::exchange(slot_, nullptr)->Close();
  }

  const ThreadId id_;
  const SamplingPlan& plan_;
  const SampleBuffer& buffer_;
  TickSlot* slot_;
  Nanos charged_until_;
  Nanos last_cpu_time_;
  int unchanged_polls_ = 0;
};

}  // namespace

std::unique_ptr<SampledThread> StartPolling(const SampledThread::Setup& setup) {
  const std::optional<Nanos> cpu_time = ThreadCpuTime(setup.id);
  return cpu_time ? std::make_unique<PolledThread>(setup, *cpu_time) : nullptr;
}

}  // namespace tickwalk::internal
