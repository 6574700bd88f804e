#include "ledger/wait_account.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>

namespace tickwalk::internal {
namespace {

// One thread's timeline has a letter for each tenth of a period:
//   #    running
//   +    runnable
//   a-z  waiting in that function
class TimelineView final : public ThreadView {
 public:
  static constexpr Nanos kLetter = std::chrono::microseconds(100);
  using Letters = std::map<char, double>;

  // Polls at the letters that `next_poll` steps to. Returns how many each wait
  // was charged, with the runnable ones under `+`.
  static Letters Replay(const std::string& timeline, auto next_poll) {
    Letters charged;
    auto view = std::make_unique<TimelineView>(timeline, charged);
    TimelineView& thread = *view;
    const Census census;
    {
      WaitAccount account(1, 10 * kLetter, Nanos(), std::move(view), census);
      for (size_t at = 0; at < timeline.size(); at += next_poll()) {
        thread.MoveTo(at);
        account.Poll(Nanos());
      }
      thread.MoveTo(timeline.size());
    }
    return charged;
  }

  TimelineView(std::string_view timeline, Letters& charged)
      : timeline_(timeline), charged_(charged) {}

 private:
  void MoveTo(size_t place) {
    for (; at_ < place; ++at_) {
      if (timeline_[at_] == '#') cpu_time_ += kLetter;
      if (timeline_[at_] == '+') runnable_time_ += kLetter;
    }
  }
  TimePoint Now() noexcept override {
    return TimePoint(static_cast<int64_t>(at_) * kLetter);
  }
  std::optional<Nanos> CpuTime() noexcept override { return cpu_time_; }
  std::optional<Nanos> RunnableTime() override { return runnable_time_; }
  bool WalkIfWaiting() override {
    return std::isalpha(walked_ = timeline_[at_]) != 0;
  }
  void KeepWalk() noexcept override { kept_ = walked_; }
  void Write(TimePoint /*end*/, Charge charge,
             Holder /*holder*/) noexcept override {
    if (charge.weight > Nanos())
      charged_[charge.state == ThreadState::kWaiting ? kept_ : '+'] +=
          1.0 * charge.weight / kLetter;
  }
  HolderSighting LookForHolder() noexcept override { return {}; }
  void OweRunnableTime(Nanos time) noexcept override { owed_ += time; }
  Nanos TakeOwedTime() noexcept override { return std::exchange(owed_, {}); }

  const std::string_view timeline_;
  Letters& charged_;
  size_t at_ = 0;
  Nanos cpu_time_{}, runnable_time_{}, owed_{};
  char walked_ = 0, kept_ = 0;
};

std::string Stretch(size_t count, char letter) {
  return std::string(count, letter);
}  // NOLINT(modernize-return-braced-init-list)

TEST(WaitAccount, GivesLongWaitsTheirExactTime) {
  const std::string timeline = Stretch(23, '#') + Stretch(204, 'a') +
                               Stretch(31, '#') + Stretch(155, 'b') +
                               Stretch(30, '#');
  EXPECT_EQ(TimelineView::Replay(timeline, [] { return 10U; }),
            (TimelineView::Letters{{'a', 204}, {'b', 155}}));
}

TEST(WaitAccount, TellsTheTimeAfterAWakeUpFromTheWait) {
  const std::string timeline =
      Stretch(5, '#') + Stretch(200, 'a') + Stretch(42, '+') + Stretch(30, '#');
  EXPECT_EQ(TimelineView::Replay(timeline, [] { return 10U; }),
            (TimelineView::Letters{{'a', 200}, {'+', 42}}));
}

TEST(WaitAccount, IsRightOnAverageForWaitsThatFallBetweenPolls) {
  std::mt19937 random(23);
  std::string timeline;
  while (timeline.size() < 500'000)
    timeline +=
        Stretch(1 + random() % 8, '#') + Stretch(1 + random() % 6, 'a') +
        Stretch(1 + random() % 8, '#') + Stretch(1 + random() % 18, 'b');
  TimelineView::Letters charged =
      TimelineView::Replay(timeline, [&] { return 5 + random() % 11; });
  const auto truth = [&](char letter) {
    return static_cast<double>(std::ranges::count(timeline, letter));
  };
  EXPECT_NEAR((charged['a'] + charged['b']) / (truth('a') + truth('b')), 1,
              0.01);
  for (const char wait : {'a', 'b'})
    EXPECT_NEAR(charged[wait] / truth(wait), 1, 0.1) << wait;
}

}  // namespace
}  // namespace tickwalk::internal
