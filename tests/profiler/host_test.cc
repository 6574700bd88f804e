// A Profiler leaves its host as it found it.
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "support/helpers.h"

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
                if (!profiler.Start().ok()) return false;
                Burn(300ms);
                const int ticks_meanwhile = own_ticks;
                if (profiler.Stop().stats().samples == 0) return false;
                own_ticks = 0;
                Burn(200ms);
                stack_t stack = {};
                sigaltstack(nullptr, &stack);
                pthread_sigmask(SIG_SETMASK, nullptr, &mask);
                return ticks_meanwhile < 50 && own_ticks > 0 &&
                       stack.ss_sp == memory && stack.ss_flags == 0 &&
                       sigismember(&mask, SIGUSR1) == 1 &&
                       sigismember(&mask, SIGPROF) == 0;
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

}  // namespace
}  // namespace tickwalk::test
