#include <gmock/gmock.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "support/helpers.h"
#include "tickwalk/tickwalk.h"

namespace tickwalk::test {
namespace {

using testing::HasSubstr;
using Clock = std::chrono::steady_clock;

void DoNothing(const RegisterState& /*registers*/) {}

bool AwaitTicks(const Sampler& sampler, uint64_t more) {
  const uint64_t wanted = sampler.samples_taken() + more;
  return SpinUntil([&] { return sampler.samples_taken() >= wanted; });
}

struct sigaction ActionOf(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action;
}

bool IsBlocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

void SetBlocked(int signal, bool blocked) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, signal);
  pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &mask, nullptr);
}

class SamplerTest : public testing::Test {
 protected:
  void TearDown() override { signal(SIGPROF, SIG_DFL); }
};

TEST_F(SamplerTest, RunsTheCallbackOnItsThreadAndKeepsErrno) {
  std::promise<ThreadId> target;
  std::atomic<bool> done{false};
  std::thread worker([&] {
    target.set_value(CurrentThreadId());
    errno = EDOM;
    SpinUntil([&] { return done.load(); });
    EXPECT_EQ(errno, EDOM);
  });
  const ThreadId id = target.get_future().get();
  std::atomic<int> elsewhere{0};
  Sampler sampler(
      [&](const RegisterState& registers) {
        errno = ERANGE;
        if (CurrentThreadId() != id || registers.pc == nullptr) ++elsewhere;
      },
      {.thread = id});
  ASSERT_OK(sampler.Start());
  EXPECT_TRUE(AwaitTicks(sampler, 20));
  done = true;
  worker.join();
  std::this_thread::sleep_for(10ms);  // It outlives its thread.
  sampler.Stop();
  EXPECT_EQ(elsewhere, 0);
  EXPECT_THAT(sampler.Start().message(), HasSubstr("no thread"));
}

TEST_F(SamplerTest, OneSenderServesEachIntervalAndEndsWithTheLast) {
  std::thread([] {
  }).join();  // A sanitizer starts its own thread with the first.
  std::this_thread::sleep_for(20ms);
  const size_t threads = CountThreads();
  Sampler fast(DoNothing, {.interval = 10ms});
  Sampler slow(DoNothing, {.interval = 50ms, .signal = SIGURG});
  const auto start = Clock::now();
  ASSERT_OK(fast.Start());
  ASSERT_OK(slow.Start());
  EXPECT_EQ(CountThreads(), threads + 1);
  ASSERT_TRUE(AwaitTicks(slow, 10));
  fast.Stop();
  const auto elapsed = Clock::now() - start;
  EXPECT_GE(elapsed, 500ms);
  EXPECT_LE(fast.samples_taken(), static_cast<uint64_t>(elapsed / 10ms));
  EXPECT_GE(fast.samples_taken(), 25U);
  EXPECT_TRUE(AwaitTicks(slow, 1));
  slow.Stop();
  EXPECT_TRUE(SpinUntil([&] { return CountThreads() == threads; }));
}

TEST_F(SamplerTest, StopWaitsForACallbackThatIsRunning) {
  std::atomic<bool> is_inside{false};
  Sampler sampler(
      [&](const RegisterState&) {
        is_inside = true;
        Burn(50ms);
        is_inside = false;
      },
      {.interval = 200ms});
  ASSERT_OK(sampler.Start());
  std::atomic<bool> is_stopped{false};
  std::thread stopper([&] {
    SpinUntil([&] { return is_inside.load(); });
    sampler.Stop();
    EXPECT_FALSE(is_inside);
    is_stopped = true;
  });
  SpinUntil([&] { return is_stopped.load(); });
  stopper.join();
}

TEST_F(SamplerTest, PausesNest) {
  Sampler sampler(DoNothing);
  sampler.Resume();  // Unmatched, so it must not cancel a later pause.
  ASSERT_OK(sampler.Start());
  sampler.Pause();
  sampler.Pause();
  sampler.Resume();
  const uint64_t taken = sampler.samples_taken();
  Burn(20ms);
  EXPECT_EQ(sampler.samples_taken(), taken);
  EXPECT_TRUE(sampler.IsActive());
  sampler.Resume();
  EXPECT_TRUE(AwaitTicks(sampler, 3));
}

TEST_F(SamplerTest, NamesWhatIsWrong) {
  EXPECT_THAT(Sampler(DoNothing, {.interval = 0ns}).Start().message(),
              HasSubstr("interval of 0 ns is out of range"));
  EXPECT_THAT(Sampler(nullptr).Start().message(), HasSubstr("no callback"));
  for (const int bad : {-1, SIGKILL, SIGSEGV, SIGCHLD, 100, 1000}) {
    const Status status = Sampler(DoNothing, {.signal = bad}).Start();
    EXPECT_EQ(status.code(), StatusCode::kInvalidArgument);
    EXPECT_THAT(status.message(), HasSubstr("signal " + std::to_string(bad)));
  }
  Sampler sampler(DoNothing);
  ASSERT_OK(sampler.Start());
  EXPECT_EQ(sampler.Start().code(), StatusCode::kAlreadyRunning);
  EXPECT_TRUE(AwaitTicks(sampler, 3));
}

std::atomic<int> host_signals;

TEST_F(SamplerTest, ChainsTheHostsSignalsAloneAndRestoresItsHandler) {
  static std::atomic<bool> had_own_mask;
  host_signals = 0;
  struct sigaction host = {};
  host.sa_sigaction = [](int, siginfo_t* info, void*) {
    host_signals += info->si_code == SI_TKILL ? 1 : 1000;
    had_own_mask =
        IsBlocked(SIGUSR2) && IsBlocked(SIGPROF) && !IsBlocked(SIGUSR1);
  };
  host.sa_flags = SA_SIGINFO;
  sigaddset(&host.sa_mask, SIGUSR2);
  sigaction(SIGPROF, &host, nullptr);

  Sampler sampler(DoNothing);
  ASSERT_OK(sampler.Start());
  ASSERT_TRUE(AwaitTicks(sampler, 20));
  // On another thread, since the kernel would merge it with a pending tick.
  std::thread([] { raise(SIGPROF); }).join();
  EXPECT_EQ(host_signals, 1);
  EXPECT_TRUE(had_own_mask);
  sampler.Stop();
  EXPECT_EQ(ActionOf(SIGPROF).sa_sigaction, host.sa_sigaction);
}

TEST_F(SamplerTest, LeavesALaterHandlerInPlaceAndDoesNotLoopThroughIt) {
  static struct sigaction ours;
  host_signals = 0;
  Sampler sampler(DoNothing, {.interval = 1h});
  ASSERT_OK(sampler.Start());
  struct sigaction host = {};
  host.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    ++host_signals;
    ours.sa_sigaction(signal, info, context);
  };
  host.sa_flags = SA_SIGINFO;
  sigaction(SIGPROF, &host, &ours);
  sampler.Stop();
  EXPECT_EQ(ActionOf(SIGPROF).sa_sigaction, host.sa_sigaction);
  ASSERT_OK(sampler.Start());
  raise(SIGPROF);
  EXPECT_EQ(host_signals, 1);
}

TEST_F(SamplerTest, ATickStillPendingAfterStopIsHarmless) {
  Sampler sampler(DoNothing);
  SetBlocked(SIGPROF, true);
  ASSERT_OK(sampler.Start());
  ASSERT_TRUE(SpinUntil([] {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPROF) == 1;
  }));
  sampler.Stop();
  EXPECT_EQ(ActionOf(SIGPROF).sa_handler, SIG_DFL);
  SetBlocked(SIGPROF, false);
  EXPECT_EQ(sampler.samples_taken(), 0U);
}

TEST_F(SamplerTest, APendingTickDoesNotOutliveExec) {
  const int status = InChild([] {
    Sampler sampler([](const RegisterState&) {});
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    if (!sampler.Start().ok()) return false;
    SpinUntil([&] {
      return sigpending(&signals) == 0 && sigismember(&signals, SIGPROF) == 1;
    });
    // The first env unblocks the signal, which would then kill it.
    execlp("env", "env", "--default-signal=PROF", "true", nullptr);
    return false;
  });
  EXPECT_EQ(status, 0);
}

TEST_F(SamplerTest, LetsTheHostHandleAFaultInItsCallback) {
  EXPECT_EQ(InChild([] {
              // A trap raises one or the other, by CPU.
              for (const int trap : {SIGILL, SIGTRAP})
                std::signal(trap, [](int) { _exit(0); });
              Sampler sampler([](const RegisterState&) { __builtin_trap(); });
              return sampler.Start().ok() && SpinUntil([] { return false; });
            }),
            0);
}

TEST_F(SamplerTest, NoCallOfTheLibraryActsOnAPendingCancellation) {
  const TempFolder folder;
  bool is_done = false;
  std::thread([&] {
    pthread_cancel(pthread_self());
    {
      Sampler sampler([](const RegisterState&) {});
      Profiler profiler({.clock = ProfileClock::kWall});
      Profiler discarded;
      FlightRecorder recorder(1s);
      ContinuousProfiler continuous;
      ContinuousOptions options;
      options.folder = folder.path();
      Profile loaded;
      is_done = sampler.Start().ok() && profiler.Start().ok() &&
                discarded.Start().ok() && recorder.Start().ok() &&
                continuous.Start(options).ok() &&
                recorder.Take().status().ok() &&
                profiler.Stop().Save(folder / "a.pb.gz").ok() &&
                Profile::Load(folder / "a.pb.gz", &loaded).ok();
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  }).join();
  EXPECT_TRUE(is_done);
}

TEST_F(SamplerTest, StartsAndStopsRaceSafelyWithTicksAndThreadExits) {
  std::atomic<int> late_calls{0};
  std::atomic<uint64_t> ticks{0};
  const auto churn = [&] {
    const ThreadId self = CurrentThreadId();
    for (int i = 0; i < 100; ++i) {
      std::atomic<bool> stopped{false};
      const auto callback = [&](const RegisterState& registers) {
        void* frames[32];
        GetStackSample(registers, frames, 32, nullptr);
        if (stopped) ++late_calls;
      };
      Sampler own(callback, {.interval = 100us, .thread = self});
      ASSERT_OK(own.Start());
      std::unique_ptr<Sampler> other;
      std::thread([&] {
        other = std::make_unique<Sampler>(callback,
                                          SamplerOptions{.interval = 100us});
        ASSERT_OK(other->Start());
        Burn(300us);
        own.Stop();
      }).join();
      other->Stop();
      stopped = true;
      ticks += own.samples_taken() + other->samples_taken();
    }
  };
  std::thread second(churn);
  churn();
  second.join();
  EXPECT_EQ(late_calls, 0);
  EXPECT_GT(ticks, 0U);
  EXPECT_EQ(ActionOf(SIGPROF).sa_handler, SIG_DFL);
}

TEST_F(SamplerTest, IsStoppedInAForkedChildWhichMayStartItAgain) {
  Sampler sampler(DoNothing, {.interval = 100us});
  ASSERT_OK(sampler.Start());
#ifdef SANITIZED
  // A fork that finds the starting sender in a sanitizer's allocator leaves
  // that locked in the child.
  ASSERT_TRUE(AwaitTicks(sampler, 3));
#endif
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(InChild([&] {
                const bool was_reset = !sampler.IsActive() &&
                                       ActionOf(SIGPROF).sa_handler == SIG_DFL;
                sampler.Stop();
                return was_reset && sampler.Start().ok() &&
                       AwaitTicks(sampler, 3);
              }),
              0);
  }
  EXPECT_TRUE(AwaitTicks(sampler, 3));
}

}  // namespace
}  // namespace tickwalk::test
