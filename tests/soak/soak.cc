// `soak SECONDS` samples at 10 kHz, with each tick source and clock in turn,
// and the heap, while threads do all that profilers have crashed or hung on. It
// fails if one of them stalls, or if memory, descriptors or timers grow.
// `soak SECONDS dense` takes more ticks a second, by perf events alone.
// `soak SECONDS bare` only does the work, for a command to attach to.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>
#include <tickwalk/tickwalk.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "support/cpu_time.h"
#include "support/descriptors.h"
#include "support/workloads.h"

namespace tickwalk::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void Require(bool holds, const std::string& complaint) {
  if (holds) return;
  std::printf("FAILED: %s\n", complaint.c_str());
  std::fflush(stdout);
  _exit(1);
}

void StartThreads(size_t round) {
  std::thread([round] {
    if (round % 2 == 0) RegisterThread();
    RepeatFor(round % 16 == 0 ? 30ms : 1ms, [] { Compute(); });
  }).join();
}

void Allocate(size_t round) { RunSqlite(static_cast<int>(round % 500)); }

void Throw(size_t round) {
  try {
    throw std::runtime_error(std::to_string(round));
  } catch (const std::runtime_error&) {
    Compute();
  }
}

void Jump(size_t /*round*/) {
  static std::jmp_buf target;
  if (setjmp(target) != 0) return RunLua();
  int numbers[] = {3, 1, 2};
  const VmStateScope skipped(VmState::kOther);
  std::qsort(numbers, 3, sizeof(int),
             [](const void*, const void*) -> int { std::longjmp(target, 1); });
}

void SwitchFibers(size_t round) {
  static ucontext_t thread;
  static ucontext_t fiber;
  std::vector<char> stack(1 << 16);
  if (round % 2 == 0) RegisterStack(stack.data(), stack.size());
  getcontext(&fiber);
  fiber.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(
      &fiber,
      [] {
        for (;;) swapcontext(&fiber, &thread);
      },
      0);
  for (int i = 0; i < 200; ++i) swapcontext(&thread, &fiber);
  UnregisterStack(stack.data());
}

void Fork(size_t round) {
  const pid_t child = fork();
  if (child == 0) {
    if (round % 2 == 0) execl("/bin/true", "true", nullptr);
    _exit(0);
  }
  int status = -1;
  Require(waitpid(child, &status, 0) == child && status == 0, "a child died");
  std::this_thread::sleep_for(10ms);
}

void LoadLibraries(size_t round) {
  const char* const paths[] = {FIXTURES "/libplugin_small.so",
                               FIXTURES "/libplugin_large_anonymous.so",
                               FIXTURES "/libplugin_tableless.so"};
  void* library = dlopen(paths[round % 3], RTLD_LAZY);
  reinterpret_cast<int (*)(void (*)())>(dlsym(library, "CallBack"))(
      [] { Compute(); });
  dlclose(library);
}

void StartProfilers(size_t round) {
  static TickSample tick;
  Profiler profiler({.rate_hz = 10'000,
                     .source = static_cast<TickSource>(round % 3),
                     .heap = round % 2 == 0});
  Sampler sampler([](const RegisterState& registers) { tick.Init(registers); },
                  {.interval = 100us});
  Require(profiler.Start().ok() && sampler.Start().ok(),
          "a second profiler did not start");
  RepeatFor(round % 8 * 1ms, [] { Compute(); });
  std::this_thread::sleep_for(10ms);
}

void RecordFlight(size_t round) {
  FlightRecorder recorder(100ms, {.rate_hz = 10'000, .symbolize = false});
  Require(recorder.Start().ok(), "the flight recorder did not start");
  for (size_t i = 0; i <= round % 4; ++i) {
    std::this_thread::sleep_for(60ms);
    Require(recorder.Take().stats().duration <= 100ms,
            "the flight recorder kept too much");
  }
}

// Two threads run this, so each waits for the other.
void TakeTurns(size_t round) {
  static std::mutex mutex;
  const ScopedLabel label("parity", round % 2 == 0 ? "even" : "odd");
  const ScopedSpan span("request");
  const std::lock_guard lock(mutex);
  Compute();
  if (round % 64 == 0) std::this_thread::sleep_for(1ms);
}

void HandSpansOver(size_t round) {
  std::thread([span = Span("handed", std::to_string(round))] {
    const ScopedSpan working(span);
    for (int i = 0; i < 50; ++i) const ScopedSpan inner("inner");
    Compute();
  }).join();
  std::this_thread::sleep_for(1ms);
}

using Chore = void (*)(size_t);
constexpr Chore kChores[] = {
    StartThreads, Allocate,  Throw,         Jump, SwitchFibers,   LoadLibraries,
    TakeTurns,    TakeTurns, HandSpansOver, Fork, StartProfilers, RecordFlight};
// The last three keep the CPUs in the kernel, where no perf event ticks.
constexpr auto kDenseChores = std::span(kChores).first(std::size(kChores) - 3);

std::vector<std::jthread> StartChores(std::span<const Chore> chores) {
  std::vector<std::jthread> threads;
  for (const Chore chore : chores) {
    threads.emplace_back([chore](const std::stop_token& stop) {
      for (size_t round = 0; !stop.stop_requested(); ++round) chore(round);
    });
  }
  return threads;
}

struct Resources {
  Resources() {
    const struct mallinfo2 heap = mallinfo2();
    heap_kib = static_cast<long>((heap.uordblks + heap.hblkhd) >> 10);
    malloc_trim(0);
    std::ifstream("/proc/self/statm") >> resident_kib >> resident_kib;
    resident_kib *= getpagesize() >> 10;
    descriptors = CountDescriptors();
    std::ifstream listing("/proc/self/timers");
    for (std::string word; listing >> word;) timers += word == "ID:" ? 1 : 0;
  }
  long heap_kib = 0;
  long resident_kib = 0;
  long descriptors = 0;
  long timers = 0;
};

// A wait takes no tick, so it does not count.
uint64_t CountTicks(const Profile& profile) {
  uint64_t ticks = 0;
  const Status status =
      profile.ForEachSample([&ticks](const ProfileSample& sample) {
        if (sample.state != ThreadState::kWaiting &&
            sample.state != ThreadState::kRunnable)
          ticks += sample.ticks;
      });
  Require(status.ok(), status.message());
  return ticks;
}

// Returns how many ticks it took.
uint64_t Soak(TickSource source, ProfileClock clock, Clock::duration length,
              std::span<const Chore> chores = kChores) {
  Profiler profiler({.rate_hz = 10'000,
                     .symbolize = false,
                     .clock = clock,
                     .source = source,
                     .heap = source != TickSource::kSignal,
                     .heap_interval = 16 << 10});
  if (const Status status = profiler.Start(); !status.ok()) {
    Require(source == TickSource::kPerf, status.message());
    std::printf("Skipped: %s\n", status.message().c_str());
    return 0;
  }
  // Each has events of its own, so their ticks come in every order.
  std::deque<Profiler> others;
  while (source == TickSource::kPerf && others.size() < 2) {
    const Status status =
        others
            .emplace_back(ProfilerOptions{
                .rate_hz = 10'000, .symbolize = false, .source = source})
            .Start();
    Require(status.ok(), status.message());
  }
  const std::vector<std::jthread> threads = StartChores(chores);
  uint64_t ticks = 0;
  for (const auto end = Clock::now() + length; Clock::now() < end;) {
    std::this_thread::sleep_for(100ms);
    ticks += CountTicks(profiler.Flush());
    for (Profiler& other : others) ticks += CountTicks(other.Flush());
  }
  Require(ticks > 0, "no samples were taken");
  return ticks;
}

}  // namespace
}  // namespace tickwalk::test

int main(int argc, char** argv) {
  using namespace tickwalk;
  using namespace tickwalk::test;
  constexpr int kRounds = 3;
  // The tables of threads and of ticks fill their buckets as ids go by.
  constexpr long kHeapSlackKib = 1024;
  constexpr long kResidentSlackKib = 16 << 10;
  const int seconds = argc >= 2 ? std::atoi(argv[1]) : 0;
  const std::string_view mode = argc >= 3 ? argv[2] : "";
  Require(seconds > 0 && (mode.empty() || mode == "dense" || mode == "bare"),
          "usage: soak SECONDS [dense|bare]");
  alarm(static_cast<unsigned>(seconds) +
        120);  // A thread that hangs is never joined.
  if (mode == "bare") {
    const std::vector<std::jthread> threads = StartChores(kChores);
    std::this_thread::sleep_for(seconds * 1s);
    return 0;
  }
  // By default glibc lets each of its arenas keep megabytes of freed memory,
  // which would pass for growth.
  mallopt(M_TRIM_THRESHOLD, 128 << 10);
  const Resources at_start;
  Resources first;
  uint64_t ticks = 0;
  const auto tenth = seconds * 100ms / kRounds;
  for (int round = 0; round < kRounds; ++round) {
    if (mode == "dense") {
      ticks +=
          Soak(TickSource::kPerf, ProfileClock::kCpu, 10 * tenth, kDenseChores);
    } else {
      ticks += Soak(TickSource::kSignal, ProfileClock::kCpu, 2 * tenth);
      ticks += Soak(TickSource::kTimer, ProfileClock::kCpu, tenth);
      ticks += Soak(TickSource::kPerf, ProfileClock::kCpu, 5 * tenth);
      ticks += Soak(TickSource::kAuto, ProfileClock::kWall, 2 * tenth);
    }
    const Resources now;
    std::printf(
        "%lu ticks so far; %ld KiB allocated, %ld KiB resident, %ld "
        "descriptors, %ld timers\n",
        ticks, now.heap_kib, now.resident_kib, now.descriptors, now.timers);
    if (round == 0) first = now;
    Require(now.descriptors == at_start.descriptors && now.timers == 0 &&
                now.heap_kib <= first.heap_kib + kHeapSlackKib &&
                now.resident_kib <= first.resident_kib + kResidentSlackKib,
            "something grew");
  }
}
