#include "sampling/perf_attacher.h"

#include <algorithm>
#include <map>
#include <vector>

#include "ledger/tick_intervals.h"

namespace tickwalk::internal {
namespace {

class PerfAttacher final : public TickAttacher {
 public:
  PerfAttacher(const SamplingPlan& plan, const SampleBuffer& buffer,
               std::unique_ptr<PerfEvents> events,
               std::shared_ptr<const int> held_tag)
      : period_(plan.detuned_period()),
        buffer_(buffer),
        held_tag_(std::move(held_tag)),
        events_(std::move(events)),
        intervals_(period_, SeedFromClock()) {
    buffer_.set_attacher_tag(events_->tag());
    buffer_.set_welcomes_threads(true);
  }
  ~PerfAttacher() override { buffer_.set_welcomes_threads(false); }
  PerfAttacher(const PerfAttacher&) = delete;
  PerfAttacher& operator=(const PerfAttacher&) = delete;

  void NoteRequest(const TickedThread& thread, Nanos early_interval) override {
    requests_.push_back({thread, early_interval});
  }
  void NoteSample(const TickedThread& thread) override {
    Sampled& sampled = sampled_[thread.thread];
    sampled = {thread, sampled.count + 1};
  }

  void Forget(uint64_t process) override {
    std::erase_if(attached_, [process](const auto& entry) {
      return entry.second.thread.process == process;
    });
  }

  TimePoint Poll() override {
    TimePoint next = TimePoint::max();
    for (const auto& [thread, interval] : std::exchange(requests_, {})) {
      if (interval == Nanos()) {
        if (HasRoomForIdle() && Find(thread) == nullptr) Attach(thread);
        continue;
      }
      // The program wrote the request, so the interval is not trusted.
      const Nanos early =
          std::clamp(interval, ShortestEarlyInterval(period_), period_);
      Attach(thread, early);
      if (IsTooFast(early))
        next = std::min<TimePoint>(next, Clock::now() + early + kSlack);
    }
    for (const auto& [id, sampled] : std::exchange(sampled_, {}))
      Review(sampled);
    Sweep();
    buffer_.set_welcomes_threads(HasRoomForIdle());
    return next;
  }

  bool has_attached() const override { return has_attached_; }

 private:
  // For a tick to be taken and written.
  static constexpr Nanos kSlack = std::chrono::microseconds(50);

  struct Request {
    TickedThread thread;
    Nanos early_interval;
  };
  struct Sampled {
    TickedThread thread;
    uint32_t count = 0;
  };
  struct Attached {
    TickedThread thread;
    std::unique_ptr<PerfEvents::Event> event;  // Null if it was refused.
    Nanos early_interval{};  // Zero once it has the usual one.
    uint32_t samples = 0;    // Since it was opened.
  };

  bool IsTooFast(Nanos early_interval) const {
    return early_interval < period_ / 4;
  }
  // Threads that never run must leave descriptors for those that do.
  bool HasRoomForIdle() const {
    constexpr size_t kMaxForIdle = 1024;
    return attached_.size() < std::min(kMaxForIdle, capacity_ / 2);
  }

  Attached* Find(const TickedThread& thread) {
    const auto known = attached_.find(thread.thread);
    return known != attached_.end() &&
                   known->second.thread.process == thread.process &&
                   known->second.thread.exec == thread.exec
               ? &known->second
               : nullptr;
  }

  // It replaces any event that the thread has.
  void Attach(const TickedThread& thread, Nanos early_interval = {}) {
    const bool is_early = early_interval != Nanos();
    std::unique_ptr<PerfEvents::Event> event = events_->Attach(
        thread, is_early ? early_interval : intervals_.Next(), is_early);
    has_attached_ |= event != nullptr;
    if (Attached* old = Find(thread); old != nullptr && !event) {
      old->samples = 0;
      return;
    }
    attached_[thread.thread] = {thread, std::move(event), early_interval};
  }

  void Review(const Sampled& sampled) {
    // By then, the part of an interval that a change loses is small.
    constexpr uint32_t kEarlySamples = 16;
    Attached* known = Find(sampled.thread);
    if (known == nullptr) return Attach(sampled.thread);
    known->samples += sampled.count;
    const Nanos early = known->early_interval;
    const bool is_due =
        known->samples >= (early != Nanos() || !known->event
                               ? kEarlySamples
                               : TickIntervals::kTicksPerChange);
    // The sample may have been the timer's, before the first early tick.
    if (is_due || (known->event && early != Nanos() && IsTooFast(early) &&
                   known->event->Count() >= early))
      Attach(sampled.thread);
  }

  // Closes the events of threads that are gone.
  void Sweep() {
    const TimePoint now = Clock::now();
    if (now < next_sweep_ && attached_.size() < size_for_sweep_) return;
    std::erase_if(attached_, [](const auto& entry) {
      return !entry.second.event || !entry.second.event->HasThread();
    });
    next_sweep_ = now + std::chrono::milliseconds(500);
    size_for_sweep_ = attached_.size() * 5 / 4 + 8;
    capacity_ = events_->capacity();
  }

  const Nanos period_;
  const SampleBuffer buffer_;
  const std::shared_ptr<const int> held_tag_;  // It outlives the events.
  const std::unique_ptr<PerfEvents> events_;
  TickIntervals intervals_;
  std::vector<Request> requests_;
  std::map<ThreadId, Sampled> sampled_;
  std::map<ThreadId, Attached> attached_;
  size_t capacity_ = events_->capacity();
  TimePoint next_sweep_;
  size_t size_for_sweep_ = 0;
  bool has_attached_ = false;
};

}  // namespace

std::unique_ptr<TickAttacher> MakePerfAttacher(
    const SamplingPlan& plan, const SampleBuffer& buffer,
    std::unique_ptr<PerfEvents> events, std::shared_ptr<const int> held_tag) {
  return std::make_unique<PerfAttacher>(plan, buffer, std::move(events),
                                        std::move(held_tag));
}

}  // namespace tickwalk::internal
