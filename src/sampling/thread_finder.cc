#include "sampling/thread_finder.h"

#include <algorithm>
#include <mutex>

#include "platform/deadline_timer.h"
#include "platform/thread.h"
#include "platform/thread_births.h"
#include "platform/thread_list.h"
#include "platform/thread_timer.h"
#include "sampling/listing_schedule.h"
#include "sampling/ration.h"
#include "sampling/tick_driver.h"

namespace tickwalk::internal {
namespace {

class Finder final : public ThreadFinder {
 public:
  explicit Finder(ThreadId starter) : starter_(starter) {}

  void SetListening(bool is_on) override {
    std::unique_ptr<ThreadBirths> births =
        is_on ? ThreadBirths::Open() : nullptr;
    if (births) {
      AskForPromptWakeUps();
      births->Watch({&starter_, 1});
    }
    const std::lock_guard lock(mutex_);
    births_.swap(births);
  }

  void Find(ProcessSampler& sampler) override {
    if (births_) {
      for (const ThreadId thread : births_->Take()) {
        // Those that were born while it was deaf are left to a listing.
        if (has_listened_ && timers_at_birth_.Take(Clock::now()))
          sampler.Welcome(thread);
        ++births_since_listing_;
      }
    }
    if (!schedule_)
      schedule_.emplace(DriverOf(sampler.plan().source).is_polled
                            ? Nanos()
                            : KernelTickLength());
    // Only a listing frees the timers of threads that have ended.
    if (schedule_->IsDue(Clock::now()) ||
        births_since_listing_ > 256 + listed_.size())
      List(sampler);
  }

  void WaitUntil(TimePoint deadline) override {
    if (schedule_) deadline = std::min(deadline, schedule_->wake_time());
    const TimePoint deaf_until = timers_at_birth_.next_time();
    has_listened_ = births_ && Clock::now() >= deaf_until;
    if (has_listened_) return births_->WaitUntil(deadline);
    timer_.SleepUntil(births_ ? std::min(deadline, deaf_until) : deadline);
  }

  void Wake() noexcept override {
    timer_.Wake();
    const std::lock_guard lock(mutex_);
    if (births_) births_->Wake();
  }

 private:
  void NoteClocks() {
    const TimePoint coarse = CoarseNow();
    schedule_->NoteClocks(Clock::now(), coarse);
  }

  void List(ProcessSampler& sampler) {
    NoteClocks();
    const Nanos cpu_before = OwnCpuTime();
    ProcessSampler::Listing listing = sampler.FindThreads();
    NoteClocks();
    // Freeing a timer for each birth is not the listing's own cost.
    const Nanos cost =
        (OwnCpuTime() - cpu_before) *
        static_cast<int64_t>(listing.threads.size() + 1) /
        static_cast<int64_t>(listing.threads.size() + 1 +
                             std::exchange(births_since_listing_, 0));
    schedule_->NoteListing(Clock::now(), cost, listing.threads.size(),
                           listing.has_unknown, listing.has_ended);
    // A thread that is in two listings is worth listening to.
    std::vector<ThreadId> lasting;
    std::ranges::set_intersection(listing.threads,
                                  listed_.empty() ? listing.threads : listed_,
                                  std::back_inserter(lasting));
    if (births_) births_->Watch(lasting);
    listed_ = std::move(listing.threads);
  }

  const ThreadId starter_;
  DeadlineTimer timer_;
  std::optional<ListingSchedule> schedule_;
  std::vector<ThreadId> listed_;  // Sorted.
  size_t births_since_listing_ = 0;
  // Waking for a birth costs tens of microseconds.
  Ration timers_at_birth_{std::chrono::microseconds(500)};
  bool has_listened_ = true;  // During the last wait.

  std::mutex
      mutex_;  // Held to change `births_`, or use it from another thread.
  std::unique_ptr<ThreadBirths> births_;
};

}  // namespace

std::unique_ptr<ThreadFinder> ThreadFinder::Make(ThreadId starter) {
  return std::make_unique<Finder>(starter);
}

}  // namespace tickwalk::internal
