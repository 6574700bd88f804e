#include "sampling/listing_schedule.h"

#include <gtest/gtest.h>

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

// The kernel ticks every 4 ms, at `phase`. Returns how long before a tick the
// last of 100 listings ended.
Nanos LeadOfListings(Nanos phase) {
  constexpr Nanos kTick = 4ms;
  constexpr Nanos kCost = 50us;
  const auto coarse = [&](TimePoint now) {
    return now - (now.time_since_epoch() - phase) % kTick - 1300us;
  };
  ListingSchedule schedule(kTick);
  TimePoint now(1h);
  for (int listing = 0; listing < 100; ++listing) {
    if (listing > 0) now = schedule.wake_time();
    schedule.NoteClocks(now, coarse(now));
    now += kCost;
    schedule.NoteClocks(now, coarse(now));
    schedule.NoteListing(now, kCost, 3, /*has_unknown=*/true,
                         /*has_ended=*/true);
  }
  return kTick - (now.time_since_epoch() - phase) % kTick;
}

TEST(ListingSchedule, FindsTheMomentJustBeforeTheKernelsTick) {
  for (Nanos phase = 0ms; phase < 4ms; phase += 333us)
    EXPECT_LE(LeadOfListings(phase), 100us) << phase.count();
}

TEST(ListingSchedule, HurriesOnlyWhileUnknownThreadsComeAndGo) {
  ListingSchedule schedule(4ms);
  const TimePoint start(1h);
  schedule.NoteClocks(start, start);
  schedule.NoteListing(start, 10us, 3, /*has_unknown=*/true,
                       /*has_ended=*/false);
  EXPECT_EQ(schedule.wake_time(), TimePoint::max());
  schedule.NoteListing(start, 10us, 3, /*has_unknown=*/false,
                       /*has_ended=*/true);
  EXPECT_LT(schedule.wake_time(), start + 5ms);
  schedule.NoteListing(start + 3s, 10us, 3, /*has_unknown=*/false,
                       /*has_ended=*/true);
  EXPECT_EQ(schedule.wake_time(), TimePoint::max());
}

}  // namespace

}  // namespace tickwalk::internal
