#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "support/helpers.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

namespace fs = std::filesystem;
using std::chrono::nanoseconds;
using testing::HasSubstr;

ContinuousOptions Frequent() {
  ContinuousOptions options;
  options.interval = 20ms;
  options.profiler = {.symbolize = false};
  return options;
}

std::vector<Profile> LoadAll(const fs::path& folder) {
  std::vector<Profile> profiles;
  for (const auto& file : fs::directory_iterator(folder)) {
    if (Profile profile; Profile::Load(file.path(), &profile).ok())
      profiles.push_back(profile);
  }
  return profiles;
}

double Ratio(nanoseconds a, nanoseconds b) { return 1.0 * a / b; }

TEST(ContinuousProfiler, LosesNothingAndStallsNobodyWhileTheCallbackHangs) {
  std::atomic<bool> may_return = false;
  nanoseconds sampled{};
  ContinuousProfiler profiler;
  ContinuousOptions options = Frequent();
  options.callback = [&](const Profile& profile) {
    EXPECT_EQ(profiler.Stop().code(), StatusCode::kInvalidArgument);
    while (!may_return) std::this_thread::sleep_for(5ms);
    sampled += profile.stats().sampled_time;
  };
  ASSERT_OK(profiler.Start(options));
  EXPECT_EQ(profiler.Start(options).code(), StatusCode::kAlreadyRunning);
  const nanoseconds used = Burn(600ms);
  may_return = true;
  ASSERT_OK(profiler.Stop());
  EXPECT_NEAR(Ratio(sampled, used), 1, 0.15);
}

TEST(ContinuousProfiler, KeepsItsNewestFilesAndLeavesOthersAlone) {
  const TempFolder folder;
  std::ofstream(folder / "tickwalk-2.pb.gz") << "the user's";
  std::atomic<int> count = 0;
  ContinuousOptions options = Frequent();
  options.folder = folder.path();
  options.max_files = 3;
  options.callback = [&](const Profile&) { ++count; };
  ContinuousProfiler profiler;
  ASSERT_OK(profiler.Start(options));
  ASSERT_TRUE(SpinUntil([&] { return count > 5; }));
  ASSERT_OK(profiler.Stop());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 4);
  options.max_bytes = 1;
  ASSERT_OK(profiler.Start(options));
  ASSERT_OK(profiler.Stop());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
  EXPECT_EQ(ReadFile(folder / "tickwalk-2.pb.gz"), "the user's");
}

// The folder is away for this many profiles.
std::vector<Profile> SavedAfterFailures(int failures,
                                        nanoseconds* handed_over) {
  const TempFolder parent;
  std::atomic<int> count = 0;
  ContinuousOptions options = Frequent();
  options.folder = parent / "profiles";
  options.callback = [&](const Profile& profile) {
    *handed_over += profile.stats().sampled_time;
    if (count == 0) fs::rename(options.folder, parent / "away");
    if (count++ == failures) fs::rename(parent / "away", options.folder);
  };
  ContinuousProfiler profiler;
  EXPECT_TRUE(profiler.Start(options).ok());
  EXPECT_TRUE(SpinUntil([&] { return count > failures + 1; }));
  EXPECT_EQ(profiler.Stop().code(), StatusCode::kIoError);
  return LoadAll(options.folder);
}

TEST(ContinuousProfiler, SavesLaterWhatItCouldNotSaveOrSaysThatItDroppedIt) {
  nanoseconds handed_over{};
  Profile saved;
  ASSERT_OK(Profile::Merge(SavedAfterFailures(3, &handed_over), &saved));
  EXPECT_EQ(saved.stats().sampled_time, handed_over);
  ASSERT_OK(Profile::Merge(SavedAfterFailures(12, &handed_over), &saved));
  EXPECT_THAT(Serialized(saved, Format::kText), HasSubstr("were dropped"));
}

TEST(ContinuousProfiler, RefusesOptionsThatCannotWork) {
  ContinuousOptions options;
  EXPECT_THAT(ContinuousProfiler().Start(options).message(),
              HasSubstr("callback or a folder"));
  options.folder = "/proc/no/such";
  EXPECT_EQ(ContinuousProfiler().Start(options).code(), StatusCode::kIoError);
}

TEST(FlightRecorder, HasNoneOfTickwalksOwnThreadsOnTheWallClock) {
  ContinuousOptions options = Frequent();
  options.callback = [](const Profile&) {};
  ContinuousProfiler earlier;
  ASSERT_OK(earlier.Start(options));
  FlightRecorder recorder(10s,
                          {.symbolize = false, .clock = ProfileClock::kWall});
  ASSERT_OK(recorder.Start());
  Profiler later;
  ASSERT_OK(later.Start());
  Burn(100ms);
  std::set<ThreadId> threads;
  ASSERT_OK(recorder.Take().ForEachSample(
      [&](const ProfileSample& sample) { threads.insert(sample.thread); }));
#ifndef SANITIZED  // ThreadSanitizer has a thread of its own.
  EXPECT_EQ(threads, std::set{CurrentThreadId()});
#endif
}

TEST(FlightRecorder, HoldsTheLastMomentsWhateverAProfilerDoesMeanwhile) {
  FlightRecorder recorder(1s, {.symbolize = false});
  ASSERT_OK(recorder.Start());
  {
    const ScopedLabel label("phase", "old");
    Burn(100ms);
  }
  std::this_thread::sleep_for(1100ms);
  const auto start = std::chrono::steady_clock::now();
  ProfilerOptions options = {.symbolize = false};
#ifdef SANITIZED
  // ThreadSanitizer keeps only one of two timers' signals that come together.
  options.signal = SIGPROF;
#endif
  Profiler profiler(options);
  ASSERT_OK(profiler.Start());
  nanoseconds used = Burn(240ms);
  EXPECT_GT(profiler.Stop().stats().sampled_time, 120ms);
  used += Burn(60ms);
  Burn(100ms);  // On a crowded CPU the tick that charges the above comes late.
  for (int i = 0; i < 2; ++i) {
    const Profile recent = recorder.Take();
    EXPECT_LE(recent.stats().duration, 1s);
    ASSERT_OK(recent.ForEachSample([](const ProfileSample& sample) {
      EXPECT_TRUE(sample.labels.empty());
      EXPECT_TRUE(sample.time >= 0s && sample.time < 1100ms);
    }));
    // On a crowded machine the work's start may have left the window.
    const bool has_fitted = std::chrono::steady_clock::now() - start < 1s;
    EXPECT_GT(Ratio(recent.stats().sampled_time, used), has_fitted ? 0.75 : 0);
  }
  recorder.Stop();
  EXPECT_EQ(recorder.Take().stats().samples, 0U);
}

}  // namespace
}  // namespace tickwalk::test
