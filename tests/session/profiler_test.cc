#include <dlfcn.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "model/profile_data.h"
#include "sampling/process_sampler.h"
#include "sampling/sample_record.h"
#include "session/ring_records.h"
#include "support/descriptors.h"
#include "support/helpers.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

using std::chrono::nanoseconds;
using testing::HasSubstr;
using Milliseconds = std::chrono::duration<double, std::milli>;

// By thread and not by function, which ThreadSanitizer's late signals would
// blur.
struct Work {
  ThreadId thread = 0;
  nanoseconds used{};

  void Do(nanoseconds time) {
    thread = CurrentThreadId();
    used = Burn(time);
  }
  double ChargedIn(const Profile& profile) const {
    const internal::ProfileData& data = internal::ProfileData::Of(profile);
    nanoseconds sum{};
    for (const auto& sample : data.samples) {
      if (data.contexts[sample.context].thread == thread)
        sum += nanoseconds(sample.weight);
    }
    return Milliseconds(sum).count();
  }
  double milliseconds() const { return Milliseconds(used).count(); }
};

// kAuto is perf events wherever they are allowed.
class EachSource : public testing::TestWithParam<TickSource> {
 protected:
  Profiler profiler{{.source = GetParam()}};
};
std::string NameOfSource(const testing::TestParamInfo<TickSource>& source) {
  return std::array{"Auto", "Signal", "Timer"}[source.index];
}
INSTANTIATE_TEST_SUITE_P(Profiler, EachSource,
                         testing::Values(TickSource::kAuto, TickSource::kSignal,
                                         TickSource::kTimer),
                         NameOfSource);

TEST_P(EachSource, ChargesEachThreadItsOwnCpuTimeAndASleeperNone) {
  int interrupted = 0;
  std::thread sleeper([&] { interrupted = poll(nullptr, 0, 500); });
  std::this_thread::sleep_for(50ms);
  ASSERT_OK(profiler.Start());
  Work work[3];
  std::thread registered([&] {
    RegisterThread();
    work[1].Do(200ms);
  });
  std::thread found([&] {
    std::this_thread::sleep_for(100ms);
    work[2].Do(400ms);
  });
  work[0].Do(100ms);
  for (std::thread* thread : {&registered, &found, &sleeper}) thread->join();
  const Profile profile = profiler.Stop();
  for (const Work& part : work)
    EXPECT_NEAR(part.ChargedIn(profile), part.milliseconds(),
                0.2 * part.milliseconds() + 40);
  EXPECT_EQ(interrupted, 0);
  EXPECT_EQ(CountOf(profile, "poll"), 0);
}

TEST(Profiler, OnTheWallClockChargesASleeperToo) {
  for (const TickSource source : {TickSource::kSignal, TickSource::kTimer}) {
    Profiler profiler({.clock = ProfileClock::kWall, .source = source});
    ASSERT_OK(profiler.Start());
    std::this_thread::sleep_for(300ms);
    const Profile profile = profiler.Stop();
    const double charged = Work{CurrentThreadId()}.ChargedIn(profile);
    EXPECT_GT(charged, 200);
    EXPECT_LT(charged,
              static_cast<double>(profile.stats().duration / 1ms + 100));
  }
}

TEST_P(EachSource, KillsNoHostThatResetsItsHandlersOrCallsExec) {
  EXPECT_EQ(InChild([this] {
              if (!profiler.Start().ok()) return false;
              Burn(100ms);
              for (int number = 1; number < 32; ++number)
                signal(number, SIG_DFL);
              Burn(30ms);
              sigset_t all;
              sigfillset(&all);
              pthread_sigmask(SIG_BLOCK, &all, nullptr);
              Burn(30ms);
              execlp("env", "env", "--default-signal", "true", nullptr);
              return false;
            }),
            0);
}

TEST(Profiler, LeavesSigurgToAHostThatHandlesIt) {
  const auto handler_of = [](int number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    return action.sa_handler;
  };
  const sighandler_t own = [](int) {};
  signal(SIGURG, own);
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  EXPECT_EQ(handler_of(SIGURG), own);
  Burn(100ms);
  EXPECT_GT(profiler.Stop().stats().samples, 0U);
  EXPECT_EQ(handler_of(SIGPROF), SIG_DFL);
  signal(SIGURG, SIG_DFL);
}

TEST_P(EachSource, FlushLeavesNoGap) {
  // Under an emulator, reading names once would outlast the work.
  Profiler unnamed({.symbolize = false, .source = GetParam()});
  ASSERT_OK(unnamed.Start());
  std::atomic<bool> done{false};
  Work work;
  std::thread worker([&] {
    RegisterThread();
    work.Do(600ms);
    done = true;
  });
  std::vector<Profile> parts;
  while (!done) {
    parts.push_back(unnamed.Flush());
    std::this_thread::sleep_for(5ms);
  }
  worker.join();
  parts.push_back(unnamed.Stop());
  double charged = 0;
  for (const Profile& part : parts) charged += work.ChargedIn(part);
  EXPECT_GT(parts.size(), 2U);
  EXPECT_NEAR(charged, work.milliseconds(), 120);
}

TEST_P(EachSource, ReportsTheTimeOfAThreadThatBlocksTheSignalAsMissed) {
  ASSERT_OK(profiler.Start());
  std::thread([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Burn(200ms);
    pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  }).join();
  const ProfileStats stats = profiler.Stop().stats();
  EXPECT_GT(stats.missed_time, 150ms);
  EXPECT_LT(stats.sampled_time, 50ms);
}

TEST(Profiler, MarksStacksDeeperThanTheLimit) {
  Profiler profiler({.max_frames = 2});
  ASSERT_OK(profiler.Start());
  Burn(50ms);
  const ProfileStats stats = profiler.Stop().stats();
  EXPECT_GT(stats.samples, 0U);
  EXPECT_EQ(stats.truncated_samples + stats.spoiled_samples, stats.samples);
}

TEST(Profiler, CountsWhatAFullRingLoses) {
  struct Sink final : internal::EventSink {
    void Add(const internal::Event& event) override {
      if (const auto* sample = std::get_if<internal::SampleTaken>(&event))
        time += sample->charge.weight;
      if (const auto* loss = std::get_if<internal::SamplesLost>(&event)) {
        lost += loss->count;
        time += loss->weight;
      }
    }
    uint64_t lost = 0;
    nanoseconds time{};
  } sink;
  std::unique_ptr<internal::ProcessSampler> sampler;
  const internal::SampleBuffer::Shape shape = {1, 2048};
  std::vector<std::byte> memory(shape.bytes());
  const internal::SampleBuffer buffer(memory.data(), shape);
  ASSERT_OK(internal::StartProcessSampler({{.period = 1ms, .max_frames = 4}},
                                          buffer, &sampler));
  const nanoseconds used = Burn(600ms);
  sampler->Stop();
  internal::DecodeRecords(buffer, sink);
  EXPECT_GT(sink.lost, 0U);
  EXPECT_NEAR(static_cast<double>(sink.time / 1ms),
              static_cast<double>(used / 1ms), 40);
}

TEST(Profiler, NamesWhatIsWrong) {
  for (const int rate : {-1, 0, 10'001}) {
    const Status status = Profiler({.rate_hz = rate}).Start();
    EXPECT_EQ(status.code(), StatusCode::kInvalidArgument);
    EXPECT_THAT(status.message(), HasSubstr("rate_hz " + std::to_string(rate) +
                                            " is out of range"));
  }
  EXPECT_THAT(Profiler({.max_frames = 0}).Start().message(),
              HasSubstr("max_frames 0"));
  EXPECT_THAT(Profiler({.signal = SIGKILL}).Start().message(),
              HasSubstr("signal 9"));
  Profiler profiler;
  EXPECT_EQ(profiler.Stop().stats().samples, 0U);
  ASSERT_OK(profiler.Start());
  const Status second = profiler.Start();
  EXPECT_EQ(second.code(), StatusCode::kAlreadyRunning);
  EXPECT_THAT(second.message(), HasSubstr("already running"));
}

TEST(Profiler, StartsAndStopsRaceSafelyWithThreadsThatComeAndGo) {
  std::atomic<bool> done{false};
  std::thread spawner([&] {
    for (int i = 0; !done; ++i) {
      std::thread([i] {
        if (i % 2 == 0) RegisterThread();
        Burn(1ms);
      }).join();
    }
  });
  Profiler steady({.rate_hz = 2000});
  ASSERT_OK(steady.Start());
  for (int i = 0; i < 30; ++i) {
    Profiler brief({.rate_hz = 10'000});
    ASSERT_OK(brief.Start());
    Burn(i * 1ms);
  }
  done = true;
  spawner.join();
  EXPECT_GT(steady.Stop().stats().samples, 50U);
}

TEST(Profiler, IsStoppedInAForkedChildWhichMayStartItsOwn) {
#ifdef SANITIZED
  GTEST_SKIP() << "a sanitizer's allocator can deadlock after a fork that "
                  "finds another thread in it";
#endif
  Profiler profiler({.rate_hz = 10'000});
  ASSERT_OK(profiler.Start());
  Work parent;
  parent.Do(20ms);
  EXPECT_EQ(
      InChild([&] {
        if (profiler.Stop().stats().samples != 0 || !profiler.Start().ok())
          return false;
        Work child;
        child.Do(50ms);
        const Profile profile = profiler.Stop();
        return child.ChargedIn(profile) > 10 && parent.ChargedIn(profile) == 0;
      }),
      0);
  EXPECT_GT(parent.ChargedIn(profiler.Stop()), 0);
}

TEST(Profiler, NeverTakesADescriptorNumberFromTheHost) {
  const auto before = CountDescriptors();
  Profiler profiler({.rate_hz = 10'000});
  ASSERT_OK(profiler.Start());
  const int lowest_free = dup(STDERR_FILENO);
  int surprises = 0;
  for (const auto start = OwnCpuTime(); OwnCpuTime() - start < 300ms;) {
    close(lowest_free);
    surprises += dup(STDERR_FILENO) != lowest_free ? 1 : 0;
  }
  close(lowest_free);
  EXPECT_EQ(surprises, 0);
  EXPECT_EQ(CountDescriptors(), before);
}

}  // namespace
}  // namespace tickwalk::test
