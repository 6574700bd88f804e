#ifndef TICKWALK_TESTS_SUPPORT_CPU_TIME_H_
#define TICKWALK_TESTS_SUPPORT_CPU_TIME_H_

#include <chrono>
#include <ctime>
#include <latch>
#include <thread>

namespace tickwalk::test {

inline std::chrono::nanoseconds OwnCpuTime(
    clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  timespec time = {};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

[[gnu::always_inline]] inline void Compute() {
  for (int i = 0; i < 10'000; ++i) asm volatile("");
}

// Repeats `step` for at least this much CPU time, and returns how much it was.
// It reads that clock seldom: each reading lets the scheduler switch threads,
// which on a busy machine can keep one out of every kernel tick.
template <typename Step>
[[gnu::always_inline]] inline std::chrono::nanoseconds RepeatFor(
    std::chrono::nanoseconds time, Step step) {
  using std::chrono::steady_clock;
  const std::chrono::nanoseconds start = OwnCpuTime();
  std::chrono::nanoseconds used{};
  for (; used < time; used = OwnCpuTime() - start) {
    for (const auto end = steady_clock::now() + (time - used);
         steady_clock::now() < end;)
      step();
  }
  return used;
}

// A thousand, in crowds. One at a time, on a busy machine, each would start
// just after a kernel tick and end before the next.
inline void RunShortThreadsTogether(void (*body)()) {
  constexpr int kCrowd = 100;
  for (int round = 0; round < 10; ++round) {
    std::latch ready(kCrowd);
    std::jthread threads[kCrowd];
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        ready.arrive_and_wait();
        body();
      });
    }
  }
}

}  // namespace tickwalk::test

#endif  // TICKWALK_TESTS_SUPPORT_CPU_TIME_H_
