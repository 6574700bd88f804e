#ifndef TICKWALK_SAMPLING_LISTING_SCHEDULE_H_
#define TICKWALK_SAMPLING_LISTING_SCHEDULE_H_

#include <algorithm>
#include <utility>

#include "base/clock.h"

namespace tickwalk::internal {

// When to list a process's threads, to find those that gave no word of their
// birth.
//
// A CPU timer fires only at the kernel's tick, so a thread loses nothing by
// getting its timer just before one. While unknown threads come and go, that is
// when they are listed. Otherwise it is done at any poll, if it costs little.
class ListingSchedule {
 public:
  // With a `kernel_tick` of zero, it never hurries.
  explicit ListingSchedule(Nanos kernel_tick) : kernel_tick_(kernel_tick) {}

  // `coarse` is from a clock that moves only at ticks, a fixed time behind
  // them. The least that it has been behind tells when they fall. That drifts,
  // so it is always taken to have grown a little.
  void NoteClocks(TimePoint now, TimePoint coarse) {
    const Nanos drift = (now - std::exchange(noted_at_, now)) / 2000;
    lag_ = std::min<Nanos>(lag_ + drift, now - coarse);
    last_tick_ = coarse + lag_;
  }

  void NoteListing(TimePoint now, Nanos cost, size_t threads, bool has_unknown,
                   bool has_ended) {
    constexpr Nanos kMemory = std::chrono::seconds(2);
    if (has_unknown) unknown_until_ = now + kMemory;
    if (has_ended) ended_until_ = now + kMemory;
    // Listing many threads is slow, so it is kept to 0.25% of a CPU, or 5% in a
    // hurry. One that happened to be slow must not stop a small process's for
    // long.
    const Nanos longest =
        std::chrono::milliseconds(std::min<size_t>(2 * threads, 2000));
    is_hurried_ =
        kernel_tick_ != Nanos() && now < std::min(unknown_until_, ended_until_);
    next_ = now + std::min((is_hurried_ ? 20 : 400) * cost, longest);
    if (!is_hurried_) return;
    // Enough to wake, list a few threads and start a timer.
    constexpr Nanos kLead = std::chrono::microseconds(150);
    next_ = last_tick_ - kLead +
            ((next_ + kLead - last_tick_) / kernel_tick_ + 1) * kernel_tick_;
  }

  bool IsDue(TimePoint now) const { return now >= next_; }
  // When to wake for a listing, if not just for the next poll.
  TimePoint wake_time() const { return is_hurried_ ? next_ : TimePoint::max(); }

 private:
  Nanos kernel_tick_;
  Nanos lag_ = std::chrono::seconds(1);
  TimePoint noted_at_;
  TimePoint last_tick_;
  TimePoint unknown_until_;
  TimePoint ended_until_;
  TimePoint next_;
  bool is_hurried_ = false;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SAMPLING_LISTING_SCHEDULE_H_
