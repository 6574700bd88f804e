// A Profiler leaves its host as it found it.
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>

#include "support/helpers.h"
#include "support/profiles.h"

namespace tickwalk::test {
namespace {

constexpr TickSource kSources[] = {TickSource::kAuto, TickSource::kSignal,
                                   TickSource::kTimer};

TEST(Host, KeepsItsHandlersMaskTimerAndAlternateStack) {
  for (const TickSource source : kSources) {
    EXPECT_EQ(InChild([source] {
                static std::atomic<int> own_ticks{0};
                static char memory[1 << 16];
                const stack_t own_stack = {memory, 0, sizeof memory};
                sigaltstack(&own_stack, nullptr);
                signal(SIGPROF, [](int) { ++own_ticks; });
                const itimerval period = {{0, 20'000}, {0, 20'000}};
                setitimer(ITIMER_PROF, &period, nullptr);
                sigset_t mask;
                sigemptyset(&mask);
                sigaddset(&mask, SIGUSR1);
                pthread_sigmask(SIG_SETMASK, &mask, nullptr);

                Profiler profiler({.signal = SIGPROF, .source = source});
                EXPECT_TRUE(profiler.Start().ok());
                Burn(300ms);
                EXPECT_LT(own_ticks, 50);
                EXPECT_GT(profiler.Stop().stats().samples, 0U);
                own_ticks = 0;
                Burn(200ms);
                EXPECT_GT(own_ticks, 0);
                stack_t stack = {};
                sigaltstack(nullptr, &stack);
                EXPECT_EQ(stack.ss_sp, memory);
                EXPECT_EQ(stack.ss_flags, 0);
                pthread_sigmask(SIG_SETMASK, nullptr, &mask);
                EXPECT_EQ(sigismember(&mask, SIGUSR1), 1);
                EXPECT_EQ(sigismember(&mask, SIGPROF), 0);
                return !HasFailure();
              }),
              0);
  }
}

TEST(Host, FinishesTheForkOfALargeProcessAtTheHighestRate) {
  constexpr size_t kSize = size_t{256} << 20;
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  madvise(memory, kSize, MADV_NOHUGEPAGE);
  std::memset(memory, 1, kSize);
  for (const TickSource source : kSources) {
    Profiler profiler({.rate_hz = 10'000, .source = source});
    ASSERT_OK(profiler.Start());
    Burn(50ms);
    EXPECT_EQ(InChild([] { return true; }), 0);
  }
  munmap(memory, kSize);
}

TEST(Host, HasNoCallInterruptedByTheDefaultSource) {
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  int interrupted = 0;
  for (int i = 0; i < 10'000; ++i) {
    Burn(100us);
    const timespec moment = {0, 20'000};
    interrupted += ppoll(nullptr, 0, &moment, nullptr) != 0 ? 1 : 0;
  }
  EXPECT_EQ(interrupted, 0);
  EXPECT_GT(profiler.Stop().stats().samples, 20U);
}

TEST(Host, HasItsShortThreadsChargedIfTheyRegister) {
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  RunShortThreadsTogether([] {
    RegisterThread();
    Burn(1ms);
  });
  const ProfileStats stats = profiler.Stop().stats();
  EXPECT_GT(stats.sampled_time, 450ms);
}

TEST(Host, HasAtMostOneRealTimeTickWaitingForAThreadThatBlocksIt) {
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, SIGRTMIN + 3);
  const auto count_waiting = [&] {
    Burn(50ms);
    pthread_sigmask(SIG_BLOCK, &ticks, nullptr);
    Burn(200ms);
    int count = 0;
    for (const timespec no_wait = {};
         count < 100 && sigtimedwait(&ticks, nullptr, &no_wait) > 0;)
      ++count;
    pthread_sigmask(SIG_UNBLOCK, &ticks, nullptr);
    return count;
  };
  for (const TickSource source :
       {TickSource::kAuto, TickSource::kSignal, TickSource::kPerf}) {
    Profiler profiler({.signal = SIGRTMIN + 3, .source = source});
    ASSERT_OK(profiler.Start());
    EXPECT_LE(count_waiting(), 2);  // One more may come while they are counted.
    EXPECT_EQ(
        Serialized(profiler.Stop(), Format::kText).find("could pile up") !=
            std::string::npos,
        source == TickSource::kPerf);
  }
  Sampler sampler([](const RegisterState&) {}, {.signal = SIGRTMIN + 3});
  ASSERT_OK(sampler.Start());
  EXPECT_LE(count_waiting(), 2);
  const uint64_t taken = sampler.samples_taken();
  EXPECT_TRUE(SpinUntil([&] { return sampler.samples_taken() > taken; }))
      << "ticks must go on after the host has taken one";
}

TEST(Host, HasAOneShotHandlerCalledOnce) {
  static int calls = 0;
  sysv_signal(SIGUSR2, [](int) { ++calls; });
  Profiler profiler({.signal = SIGUSR2});
  ASSERT_OK(profiler.Start());
  for (int i = 0; i < 3; ++i) raise(SIGUSR2);
  profiler.Stop();
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(signal(SIGUSR2, SIG_DFL), SIG_DFL);
}

TEST(Host, ThatTakesOverTheSignalSoonGetsNoMoreTicks) {
  static std::atomic<int> calls{0};
  for (const TickSource source : kSources) {
    for (const sighandler_t action :
         {sighandler_t{[](int) { ++calls; }}, SIG_DFL}) {
      Profiler profiler({.source = source});
      ASSERT_OK(profiler.Start());
      signal(SIGURG, action);
      ASSERT_TRUE(SpinUntil([&] {
        Burn(20ms);
        return profiler.Flush().status().message().find(
                   "replaced the handler") != std::string::npos;
      }));
      calls = 0;
      Burn(200ms);
      const Profile profile = profiler.Stop();
      EXPECT_EQ(calls, 0);
      EXPECT_GT(CountOf(profile, "Burn"), 150);
      ASSERT_OK(profile.status());
      EXPECT_EQ(signal(SIGURG, SIG_DFL), action);
    }
  }
}

TEST(Host, SurvivesTicksOnAnUnregisteredThreadWithLittleStackLeft) {
#ifdef SANITIZED
  GTEST_SKIP()
      << "a sanitizer's frames are larger, and it brings its own signal stacks";
#endif
  static std::atomic<bool> is_done{false};
  Profiler profiler;
  ASSERT_OK(profiler.Start());
  std::thread thread([] {
    pthread_attr_t own;
    char* lowest = nullptr;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &own);
    pthread_attr_getstack(&own, reinterpret_cast<void**>(&lowest), &size);
    pthread_attr_destroy(&own);
    // What the manual says that such a thread needs.
    const ptrdiff_t needed = sysconf(_SC_MINSIGSTKSZ) + 1024;
    const ptrdiff_t rest =
        static_cast<char*>(__builtin_frame_address(0)) - lowest - needed;
    static_cast<volatile char*>(alloca(static_cast<size_t>(rest)))[0] = 0;
    while (!is_done) continue;
  });
  std::this_thread::sleep_for(300ms);
  is_done = true;
  thread.join();
  EXPECT_GT(profiler.Stop().stats().samples, 5U);
}

TEST(Host, HasAThreadSampledThatTakesTheIdOfAnEndedOne) {
  constexpr int kRefused = 77;
  const int status = InChild([] {
    // Only the owner of a PID namespace can choose the next id.
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS) != 0)
      _exit(kRefused);
    const int inner = InChild([] {
      if (mount("proc", "/proc", "proc", 0, nullptr) != 0) _exit(kRefused);
      for (const ProfileClock clock :
           {ProfileClock::kCpu, ProfileClock::kWall}) {
        Profiler profiler({.clock = clock, .source = TickSource::kTimer});
        if (!profiler.Start().ok()) return false;
        ThreadId first = 0;
        ThreadId second = 0;
        std::thread([&] { first = CurrentThreadId(), Burn(100ms); }).join();
        for (int i = 0; i < 1000 && second != first; ++i) {
          std::ofstream("/proc/sys/kernel/ns_last_pid") << first - 1;
          std::thread([&] {
            second = CurrentThreadId();
            if (second == first)
              RepeatFor(300ms, [] {
                for (int n = 0; n < 10'000; ++n) std::rand();
              });
          }).join();
        }
        if (second != first) _exit(kRefused);
        if (CountOf(profiler.Stop(), "rand") < 50) return false;
      }
      return true;
    });
    if (WEXITSTATUS(inner) == kRefused) _exit(kRefused);
    return inner == 0;
  });
  if (WEXITSTATUS(status) == kRefused)
    GTEST_SKIP() << "this sandbox refuses a PID namespace";
  EXPECT_EQ(status, 0);
}

TEST(Host, IsNotKilledByALimitOnFileSize) {
  EXPECT_EQ(InChild([] {
              const TempFolder folder;
              const rlimit limit = {4, 4};
              setrlimit(RLIMIT_FSIZE, &limit);
              return Profile().Save(folder / "a.html").code() ==
                         StatusCode::kIoError &&
                     StartJitDump(folder.path()).code() == StatusCode::kIoError;
            }),
            0);
}

}  // namespace
}  // namespace tickwalk::test
