#include "sampling/tick_driver.h"

#include <algorithm>

#include "base/compiler.h"
#include "guests/own_guest.h"

namespace tickwalk::internal {

TICKWALK_HOT void SampledThread::TakeSample(const Interruption& tick,
                                            Charge charge) noexcept {
  const RegisterState registers = RegisterStateFromContext(tick.context);
  WriteSampleRecord(buffer_, plan_, registers, id_, name_, charge);
  if (const Nanos owed = TakeOwedTime(plan_.period); owed > Nanos())
    WriteSampleRecord(buffer_, plan_, registers, id_, name_,
                      {owed, ThreadState::kRunnable, /*is_estimated=*/true});
}

// A deep guest stack can take longer to read than a short period lasts. So the
// thread then gets four times as long to itself, or it would never get on.
void SampledThread::TakeSampleWithGuest(const Interruption& tick,
                                        Charge charge) noexcept {
  // Anything longer was a preemption.
  constexpr Nanos kLongestRead = std::chrono::milliseconds(1);
  const TimePoint start = Clock::now();
  carried_weight_ += charge.weight;
  if (start < rest_end_) return;
  TakeSample(tick, {std::exchange(carried_weight_, {}), charge.state,
                    charge.is_estimated});
  const TimePoint end = Clock::now();
  // One slow read among quick ones was a preemption too.
  const Nanos read = std::min<Nanos>(end - start, kLongestRead);
  const Nanos cost = std::min(read, std::exchange(last_read_, read));
  if (5 * cost > plan_.period)
    rest_end_ = end + std::chrono::duration_cast<Clock::duration>(4 * cost);
}

SampledThread::SampledThread(const Setup& setup)
    : id_(setup.id),
      plan_(setup.plan),
      buffer_(setup.buffer),
      unwatched_time_(setup.is_new || plan_.is_of_agent()
                          ? Nanos()
                          : ThreadCpuTime(id_).value_or(Nanos())),
      name_(id_ == CurrentThreadId() ? CurrentThreadName()
                                     : ToShortName(ThreadName(id_))) {}

void SampledThread::OpenSlot() {
  const auto receive = [](void* data, const Interruption& tick,
                          uintptr_t periods) noexcept {
    SampledThread& self = *static_cast<SampledThread*>(data);
    const std::optional<Charge> charge = self.Weigh(tick, periods);
    if (charge && charge->weight > Nanos()) {
      HasOwnGuests() ? self.TakeSampleWithGuest(tick, *charge)
                     : self.TakeSample(tick, *charge);
    }
    return charge.has_value();
  };
  slot_ = TickSlot::Open(id_, plan_.signal, receive, this);
}

std::span<const TickDriver* const> TickDrivers() noexcept {
  static constexpr const TickDriver* kDrivers[] = {
#define TICKWALK_SOURCE(driver) &(driver),
#include "sampling/sources/list.inc"
  };
  return kDrivers;
}

Status SettleSource(SamplingPlan* plan) {
  if (plan->is_source_required) return DriverOf(plan->source).check(*plan);
  for (size_t number = TickDrivers().size();; --number) {
    plan->source = static_cast<TickSource>(number);
    if (Status status = DriverOf(plan->source).check(*plan);
        status.ok() || number == 1)
      return status;
  }
}

}  // namespace tickwalk::internal
