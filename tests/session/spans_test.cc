#include "analysis/spans.h"

#include <gmock/gmock.h>
#include <tickwalk/tickwalk.h>

#include <random>
#include <thread>

#include "base/counter_clock.h"
#include "model/merge.h"
#include "session/span_book.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;

// Replays spans that each have one sample, as long as the span.
class SpanReplay {
 public:
  explicit SpanReplay(uint64_t seed) : random_(seed) {}

  SpanId NewId() { return random_() >> (64 - SpanLabel::kIdBits); }
  void Sample(SpanId id, const char* function, Nanos weight) {
    const uint32_t location = editor_.LocationNamed(function);
    const uint32_t index = editor_.AddSample(
        {&location, 1}, {.thread_name = {}, .labels = {{"span", "request"}}}, 1,
        weight.count());
    book_.Prune();
    book_.AddSample({.time = now_ += 1us, .charge = {weight}}, {id}, index, 1);
  }
  void End(SpanId id, Nanos duration) {
    book_.Add(SpanEnded{1, 1, {id, "request"}, duration, now_});
  }
  void Run(const char* function, Nanos duration, bool is_sample_late) {
    const SpanId id = NewId();
    if (is_sample_late) End(id, duration);
    Sample(id, function, duration);
    if (!is_sample_late) End(id, duration);
  }
  ProfileData Finish() {
    book_.Write(data_, {});
    RecountStats(data_);
    return data_;
  }

 private:
  std::mt19937_64 random_;
  ProfileData data_;
  ProfileEditor editor_{data_};
  SpanBook book_{size_t{256} << 20};
  TimePoint now_;
};

double SlowestSeconds(ProfileData data, double percent) {
  KeepSpansNamed(data, "request");
  KeepSlowestSpans(data, percent);
  return static_cast<double>(data.total_weight) / 1e9;
}

TEST(Spans, TheCounterStandsInForTheClockOnlyWhileItKeepsItsRate) {
  CounterClock clock;
  int readings = 0;
  uint64_t counter = 1;
  for (int64_t now = 1000; now < 30'000'000; now += 1000) {
    // It jumps twice.
    counter += now == 10'000'000   ? 5'000'000
               : now == 15'000'000 ? uint64_t{0} - 900'000
                                   : 3000;
    const auto read = [&] { return ++readings, now; };
    ASSERT_LE(std::abs(clock.Now(counter, read) - now), 10) << now;
  }
  EXPECT_LT(readings, 2000);
  EXPECT_EQ(CounterClock().Now(0, [] { return 7; }), 7);
}

TEST(Spans, BucketsAreWithinTwoPercent) {
  for (Nanos duration{1}; duration < 24h * 365; duration += duration / 37 + 1ns)
    ASSERT_LE(
        abs(SpanTally::MiddleOf(SpanTally::BucketOf(duration)) - duration),
        duration / 50);
}

TEST(Spans, KeepsTheSlowestAndAFairSampleOfAFlood) {
  for (const bool is_sample_late : {false, true}) {
    SpanReplay replay(1);
    for (int i = 0; i < 200'000; ++i)
      replay.Run("f",
                 i % 1000 == 0 ? 50ms
                 : i % 10 == 1 ? 100us
                               : 10us,
                 is_sample_late);
    const ProfileData data = replay.Finish();
    const SpanFigures figures = MeasureAllSpans(data).at(0);
    EXPECT_EQ(figures.count, 200'000);
    EXPECT_LE(figures.kept, 4000U);
    EXPECT_LE(data.samples.size(), 5001U);
    EXPECT_LE(abs(figures.percentiles[0] - 10us), 200ns);
    EXPECT_LE(abs(figures.percentiles[2] - 100us), 2us);
    EXPECT_NEAR(static_cast<double>(data.total_weight) / 1e9, 13.798, 1e-9);
    EXPECT_NEAR(SlowestSeconds(data, 0.1), 10, 1e-9);
    EXPECT_NEAR(SlowestSeconds(data, 10.1), 12, 0.2);
    EXPECT_NEAR(SlowestSeconds(data, 100), 13.798, 0.3);
  }
}

TEST(Spans, JoinsASpanThatCrossesWindows) {
  SpanReplay first(1);
  SpanReplay second(2);
  const SpanId id = first.NewId();
  first.Sample(id, "early", 3s);
  second.Sample(id, "late", 2s);
  second.End(id, 5s);
  for (int i = 0; i < 99; ++i) second.Run("quick", 1ms, false);
  Merger merger;
  ASSERT_TRUE(merger.Add(first.Finish()).ok() &&
              merger.Add(second.Finish()).ok());
  EXPECT_EQ(SlowestSeconds(merger.Take(), 1), 5);
}

TEST(Spans, ManyWindowsMergeInBoundedMemory) {
  Merger merger;
  for (uint64_t window = 0; window < 100; ++window) {
    SpanReplay replay(window);
    for (int i = 0; i < 2000; ++i) replay.Run("f", i == 7 ? 1s : 1ms, false);
    ASSERT_TRUE(merger.Add(replay.Finish()).ok());
  }
  const ProfileData data = merger.Take();
  EXPECT_LT(data.spans.size(), 125'000U);
  EXPECT_EQ(MeasureAllSpans(data).at(0).count, 200'000);
  EXPECT_NEAR(SlowestSeconds(data, 0.05), 100, 1e-9);
  EXPECT_NEAR(SlowestSeconds(data, 100), 299.9, 5);
}

TEST(Spans, EveryProfilerCountsThoseThatOverflowItsBuffer) {
  constexpr int kCount = 500'000;
  Profiler profiler({.rate_hz = 10});
  FlightRecorder recorder(1min);
  { const ScopedSpan unseen("request"); }
  ASSERT_TRUE(profiler.Start().ok() && recorder.Start().ok());
  const auto flood = [] {
    for (int i = 0; i < kCount / 2; ++i) const ScopedSpan span("request");
  };
  std::thread other(flood);
  flood();
  other.join();
  for (const Profile& profile : {profiler.Stop(), recorder.Take()})
    EXPECT_EQ(MeasureAllSpans(ProfileData::Of(profile)).at(0).count, kCount);
}

TEST(Spans, EndWhileProfilersComeAndGo) {
  std::atomic<bool> is_over = false;
  std::thread server([&] {
    while (!is_over) {
      Span span("request");
      const ScopedSpan working(span);
    }
  });
  for (int seen = 0; seen < 30;) {
    Profiler profiler({.symbolize = false});
    ASSERT_TRUE(profiler.Start().ok());
    std::this_thread::sleep_for(1ms);
    seen += ProfileData::Of(profiler.Stop()).spans.empty() ? 0 : 1;
  }
  is_over = true;
  server.join();
}

}  // namespace
}  // namespace tickwalk::internal
