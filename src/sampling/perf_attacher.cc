#include "sampling/perf_attacher.h"

#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "ledger/tick_interval.h"

namespace tickwalk::internal {
namespace {

class PerfAttacher final : public TickAttacher {
 public:
  PerfAttacher(const SamplingPlan& plan, const SampleBuffer& buffer,
               std::unique_ptr<PerfEvents> events,
               std::shared_ptr<const int> held_tag)
      : period_(plan.period),
        buffer_(buffer),
        held_tag_(std::move(held_tag)),
        events_(std::move(events)) {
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
    std::erase_if(waiting_, [process](const Waiting& request) {
      return request.thread.process == process;
    });
    std::erase_if(attached_, [process](const auto& entry) {
      return entry.second.thread.process == process;
    });
  }

  TimePoint Poll() override {
    std::erase_if(reviews_,
                  [now = Clock::now()](TimePoint time) { return time <= now; });
    for (const auto& [thread, interval] : std::exchange(requests_, {})) {
      if (interval == Nanos()) {
        waiting_.push_back(
            {thread,
             Clock::now() +
                 (++plain_requests_ <= kPromptRequests ? Nanos() : kLeastAge)});
        continue;
      }
      // The program wrote the request, so the interval is not trusted.
      const Nanos early =
          std::clamp(interval, ShortestEarlyInterval(period_), period_);
      Attach(thread, early);
      if (early < period_ / 4)
        reviews_.push_back(Clock::now() + EarlyTime(early) + kSlack);
    }
    for (; !waiting_.empty() && waiting_.front().due <= Clock::now();
         waiting_.pop_front()) {
      const TickedThread& thread = waiting_.front().thread;
      if (HasRoomForIdle() && Find(thread) == nullptr) Attach(thread);
    }
    for (const auto& [id, sampled] : std::exchange(sampled_, {}))
      Review(sampled);
    Sweep();
    buffer_.set_welcomes_threads(HasRoomForIdle() &&
                                 Clock::now() >
                                     refused_at_ + std::chrono::seconds(10));
    return reviews_.empty() ? TimePoint::max() : std::ranges::min(reviews_);
  }

  bool has_attached() const override { return has_attached_; }

 private:
  // For a tick to be taken and written.
  static constexpr Nanos kSlack = std::chrono::microseconds(50);

  // Many threads and programs end within moments, and an event would only slow
  // them. So after the first few, one that was not welcomed waits for a later
  // poll.
  static constexpr uint64_t kPromptRequests = 16;
  static constexpr Nanos kLeastAge = std::chrono::milliseconds(4);

  struct Waiting {
    TickedThread thread;
    TimePoint due;
  };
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
    Nanos interval{};
    bool is_early = false;
    // The thread's count of sleeps, when the event's own was `count_then`. It
    // is first read at a sample, so that idle threads cost nothing.
    std::optional<int64_t> sleeps = {};
    Nanos count_then{};
    int64_t samples_left = TickInterval::kTicksPerChange;  // Until a change.
  };

  // How much CPU time a thread gets early ticks for. A change of interval
  // delays one tick, which matters less the later it comes. It loses least just
  // after a tick that counts.
  Nanos EarlyTime(Nanos interval) const {
    constexpr int kMostTicks = 40;
    constexpr int64_t kMostPeriods = 16;
    return interval +
           std::min<int64_t>(kMostTicks * interval / period_, kMostPeriods) *
               period_;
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

  void Attach(const TickedThread& thread, Nanos early_interval = {}) {
    const bool is_early = early_interval != Nanos();
    const TickInterval first = TickInterval::Draw(random_, period_, Nanos());
    const Nanos interval = is_early ? early_interval : first.Length(period_);
    std::unique_ptr<PerfEvents::Event> event =
        events_->Attach(thread, interval, is_early);
    if (!event && errno == ESRCH) return;
    if (!is_early) buffer_.SetInterval(thread.thread, first);
    Attached& added = attached_[thread.thread] = {thread, std::move(event),
                                                  interval, is_early};
    if (is_early) added.sleeps = 0;
    has_attached_ |= added.event != nullptr;
    // A thread that is welcomed and then refused has no ticks at first.
    if (!added.event) refused_at_ = Clock::now();
  }

  // If there can be no new event, the old one goes on.
  void ChangeInterval(Attached& known) {
    known.samples_left = TickInterval::kTicksPerChange;
    const int64_t sleeps = known.event->CountSleeps();
    const int64_t new_sleeps = sleeps - known.sleeps.value_or(sleeps);
    TickInterval next = TickInterval::Draw(
        random_, period_,
        new_sleeps > 0 ? (known.event->Count() - known.count_then) / new_sleeps
                       : Nanos());
    std::unique_ptr<PerfEvents::Event> event =
        events_->Attach(known.thread, next.Length(period_), /*is_early=*/false);
    if (!event) return;
    // Of early ticks the first counts, and then one in each period.
    const Nanos since_first = known.event->Count() - known.interval;
    next.Carry(since_first % (known.is_early ? period_ : known.interval),
               period_);
    known = {known.thread, std::move(event), next.Length(period_),
             /*is_early=*/false, sleeps};
    buffer_.SetInterval(known.thread.thread, next);
  }

  void Review(const Sampled& sampled) {
    Attached* known = Find(sampled.thread);
    if (known == nullptr) return Attach(sampled.thread);
    known->samples_left -= sampled.count;
    if (known->event && !known->sleeps) {
      known->sleeps = known->event->CountSleeps();
      known->count_then = known->event->Count();
      known->samples_left = TickInterval::kTicksBeforeFirstChange;
    }
    if (!NeedsNewEvent(*known)) return;
    known->event ? ChangeInterval(*known) : Attach(sampled.thread);
  }

  bool NeedsNewEvent(const Attached& known) const {
    return known.samples_left <= 0 ||
           (known.event && known.is_early &&
            known.event->Count() + known.interval / 2 >=
                EarlyTime(known.interval));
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
  std::minstd_rand random_{SeedFromClock()};
  std::vector<Request> requests_;
  std::deque<Waiting> waiting_;
  uint64_t plain_requests_ = 0;
  // When a thread with very fast early ticks will be done with them, if it
  // runs.
  std::vector<TimePoint> reviews_;
  std::map<ThreadId, Sampled> sampled_;
  std::map<ThreadId, Attached> attached_;
  size_t capacity_ = events_->capacity();
  TimePoint refused_at_ = TimePoint::min();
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
