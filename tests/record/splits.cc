// Work whose split is known. `splits CASE SECONDS` prints each function's name
// and the milliseconds of thread CPU time that it measured for itself.
#include <dlfcn.h>
#include <fcntl.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/cpu_time.h"

#pragma weak getcontext
#pragma weak makecontext
#pragma weak swapcontext

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using namespace tickwalk::test;
using std::chrono::nanoseconds;

std::atomic<int64_t> used[6];
nanoseconds length;  // Of the whole case, in CPU time.

template <int kId>
[[gnu::noinline]] void Part(const std::function<void()>& work) {
  const nanoseconds start = OwnCpuTime();
  work();
  used[kId] += (OwnCpuTime() - start).count();
}

template <int kId>
void Repeat(
    nanoseconds time, void (*step)() = [] { Compute(); }) {
  Part<kId>([&] { RepeatFor(time, step); });
}

void Alternate(void (*step)()) {
  while (OwnCpuTime() < length) {
    Repeat<0>(41'300us);
    Repeat<1>(43'400us, step);
  }
}

void Threads() {
  const std::jthread threads[] = {
      std::jthread([] { Repeat<0>(length * 2 / 20); }),
      std::jthread([] { Repeat<1>(length * 3 / 20); }),
      std::jthread([] { Repeat<2>(length * 4 / 20); }),
      std::jthread([] { Repeat<3>(length * 5 / 20); }),
      std::jthread([] { Repeat<4>(length * 6 / 20); })};
}

void SystemCalls() {
  Alternate([] {
    static const int random = open("/dev/urandom", O_RDONLY);
    static char bytes[65'536];
    if (read(random, bytes, sizeof bytes) < 0) std::abort();
  });
}

void Bursts() {
  const std::jthread steady([] { Repeat<0>(length / 2); });
  while (OwnCpuTime() < length / 2) {
    Repeat<1>(500us);
    std::this_thread::sleep_for(500us);
  }
}

void LockedPeriod() {
  const auto is_early = [] {
    return Clock::now().time_since_epoch() % 1ms < 300us;
  };
  while (OwnCpuTime() < length) {
    Part<0>([&] {
      while (is_early()) continue;
    });
    Part<1>([&] {
      while (!is_early()) continue;
    });
  }
}

[[noreturn]] void Skip(const char* what_and_why) {
  std::fprintf(stderr, "Skipped %s\n", what_and_why);
  std::exit(77);
}

template <int kThreadMicroseconds, int kFiberMicroseconds>
void Fiber() {
  // musl declares these functions but lacks them.
  if (&makecontext == nullptr) Skip("fiber: this C library has no makecontext");
  static ucontext_t thread;
  static ucontext_t fiber;
  static char stack[1 << 17];
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  makecontext(
      &fiber,
      [] {
        for (;; swapcontext(&fiber, &thread))
          Repeat<1>(kFiberMicroseconds * 1us);
      },
      0);
  for (; OwnCpuTime() < length; swapcontext(&thread, &fiber))
    Repeat<0>(kThreadMicroseconds * 1us);
}

void Loading() {
  Alternate([] {
    void* const library = dlopen("libz.so.1", RTLD_NOW);
    if (library == nullptr)
      Skip("dlopen: no libz.so.1 is installed for this C library");
    dlclose(library);
  });
}

void Throwing() {
  Alternate([] {
    try {
      throw std::runtime_error("expected");
    } catch (const std::runtime_error&) {
    }
  });
}

void ShortThreads() {
  for (int i = 0; i < length / 1ms; ++i)
    std::thread([] { Repeat<0>(1ms); }).join();
}

void TwoParts(nanoseconds whole) {
  const auto spin = [](nanoseconds time) {
    for (const auto end = Clock::now() + time; Clock::now() < end;) continue;
  };
  Part<0>([&] { spin(whole * 2 / 5); });
  Part<1>([&] { spin(whole * 3 / 5); });
}

void TwoPartThreads() {
  for (int i = 0; i < length / 3ms; ++i) std::thread(TwoParts, 3ms).join();
}

// Calls `work` once in each period of the wall clock, for `length` of that. The
// point of the period differs from run to run.
void OnAPeriod(nanoseconds period, const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  for (auto next = start; next < start + length;) {
    std::this_thread::sleep_until(next += period);
    work();
  }
}

template <int kMicroseconds>
void Periodic() {
  constexpr nanoseconds kPeriod = kMicroseconds * 1us;
  OnAPeriod(kPeriod, [=] { TwoParts(kPeriod / 4); });
}

void PeriodicThreads() {
  OnAPeriod(4ms, [] { std::thread([] { Repeat<0>(1ms); }).join(); });
}

// Its second part is woken often, and has a tenth of the time.
void Naps() {
  while (OwnCpuTime() < length / 2) {
    Repeat<0>(18ms);
    Part<1>([] {
      for (int i = 0; i < 20; ++i) {
        std::this_thread::sleep_for(500us);
        for (const auto end = Clock::now() + 80us; Clock::now() < end;)
          continue;
      }
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      {"threads", Threads},
      {"system_calls", SystemCalls},
      {"bursts", Bursts},
      {"locked", LockedPeriod},
      {"fiber", Fiber<21'100, 43'400>},
      // Its cycle is a whole number of kernel ticks, if those are 1, 2 or 4 ms.
      {"whole_ticks", Fiber<21'000, 43'000>},
      {"dlopen", Loading},
      {"throws", Throwing},
      {"short_threads", ShortThreads},
      {"two_part_threads", TwoPartThreads},
      {"period_1", Periodic<1000>},
      {"period_2", Periodic<2000>},
      {"period_4", Periodic<4000>},
      {"period_10", Periodic<10'000>},
      {"period_16.7", Periodic<16'667>},
      {"periodic_threads", PeriodicThreads},
      {"naps", Naps},
      {"crowds", [] { RunShortThreadsTogether([] { Repeat<0>(1ms); }); }}};
  if (argc != 3 || !cases.contains(argv[1])) return 2;
  length = std::atoi(argv[2]) * 1s;
  cases.at(argv[1])();
  for (size_t i = 0; i < std::size(used) && used[i] != 0; ++i)
    std::printf("Part<%zu> %.1f\n", i, static_cast<double>(used[i]) / 1e6);
}
