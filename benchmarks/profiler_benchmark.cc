// What a Profiler costs its host: CPU time, the time that Start takes, memory.
#include <malloc.h>
#include <tickwalk/tickwalk.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "platform/perf_events.h"
#include "platform/thread_list.h"
#include "platform/thread_timer.h"
#include "support/cpu_time.h"
#include "support/workloads.h"

namespace tickwalk::internal {
namespace {

using namespace std::chrono_literals;
using test::OwnCpuTime;

void Require(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.message().c_str());
  std::exit(1);
}

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Of the whole process, in seconds.
double CpuTimeOfWork() {
  test::RunSqlite(20'000);  // Meanwhile the source settles.
  const Nanos start = OwnCpuTime(CLOCK_PROCESS_CPUTIME_ID);
  for (int i = 0; i < 3; ++i) test::RunSqlite(20'000);
  return std::chrono::duration<double>(OwnCpuTime(CLOCK_PROCESS_CPUTIME_ID) -
                                       start)
      .count();
}

double WithProfiler(TickSource source, int rate_hz) {
  Profiler profiler({.rate_hz = rate_hz, .source = source});
  Require(profiler.Start());
  return CpuTimeOfWork();
}

double WithEmptyHandler(TickSource source) {
  if (source == TickSource::kSignal) {
    Sampler sampler([](const RegisterState&) {});
    Require(sampler.Start());
    return CpuTimeOfWork();
  }
  std::signal(SIGWINCH, [](int) {});
  ThreadTimer timer;
  timer.Create(CurrentThreadId(), /*is_wall=*/false, SIGWINCH);
  timer.Arm(1ms, 1ms);
  std::unique_ptr<PerfEvents> events;
  std::unique_ptr<PerfEvents::Event> event;
  if (source == TickSource::kPerf) {
    Require(PerfEvents::Open(SIGWINCH, 40, &events));
    event = events->Attach({CurrentProcessId(), 0, CurrentThreadId()}, 1ms,
                           /*is_early=*/false);
  }
  return CpuTimeOfWork();
}

// Neighbouring runs are compared, since the machine's speed drifts.
void PrintOverhead(const char* name, TickSource source, int rate_hz) {
  constexpr int kRounds = 101;
  std::vector<double> over_empty;
  std::vector<double> over_none;
  for (int round = 0; round < kRounds; ++round) {
    const auto other = [&](bool is_empty) {
      return is_empty && rate_hz == 1000 ? WithEmptyHandler(source)
                                         : CpuTimeOfWork();
    };
    const bool is_empty_first = round % 2 == 0;
    const double before = other(is_empty_first);
    const double own = WithProfiler(source, rate_hz);
    const double after = other(!is_empty_first);
    over_empty.push_back(own / (is_empty_first ? before : after));
    over_none.push_back(own / (is_empty_first ? after : before));
  }
  std::printf("%-6s at %4d Hz: CPU time %.4f of that unprofiled", name, rate_hz,
              Median(over_none));
  if (rate_hz == 1000)
    std::printf(", %.4f of that with an empty handler", Median(over_empty));
  std::printf("\n");
}

void PrintCostOfIdleThreads() {
  constexpr int kThreads = 2000;
  std::latch done(1);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads)
    thread = std::jthread([&done] { done.wait(); });
  Profiler profiler;
  Require(profiler.Start());
  const Nanos start = OwnCpuTime(CLOCK_PROCESS_CPUTIME_ID);
  const Nanos own = test::RepeatFor(5s, [] { test::Compute(); });
  const Nanos others = OwnCpuTime(CLOCK_PROCESS_CPUTIME_ID) - start - own;
  std::printf("With %d idle threads, the collector takes %.2f%% of a CPU\n",
              kThreads,
              100 * static_cast<double>(others.count()) /
                  static_cast<double>(own.count()));
  done.count_down();
}

void PrintFirstStart() {
  Profiler profiler;
  const TimePoint start = Clock::now();
  Require(profiler.Start());
  std::printf(
      "%f\n",
      std::chrono::duration<double, std::milli>(Clock::now() - start).count());
}

void PrintStartTimes() {
  std::vector<double> times[2];
  for (size_t i = 0; i < 42; ++i) {
    const std::string command =
        std::string(i % 2 == 1 ? "LD_PRELOAD=" LIBLLVM : "") + " /proc/" +
        std::to_string(getpid()) + "/exe first-start";
    std::FILE* child = popen(command.c_str(), "r");
    char line[64] = {};
    if (child == nullptr || std::fgets(line, sizeof line, child) == nullptr)
      std::exit(1);
    pclose(child);
    times[i % 2].push_back(std::atof(line));
  }
  std::printf("Start: %.2f ms, and with libLLVM %.2f ms\n", Median(times[0]),
              Median(times[1]));
}

double ResidentMiB() {
  double size = 0;
  double pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * static_cast<double>(getpagesize()) / (1 << 20);
}

void PrintMemory(const char* name, void (*work)()) {
  constexpr int kThreads = 8;
  std::latch warm(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&warm, work](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested(); ++i) {
        work();
        if (i == 20) warm.count_down();
      }
    });
  }
  warm.wait();
  malloc_trim(0);
  const double before = ResidentMiB();
  Profiler profiler;
  Require(profiler.Start());
  std::this_thread::sleep_for(5s);
  const double early = ResidentMiB() - before;
  std::this_thread::sleep_for(45s);
  std::printf(
      "Memory with %d threads in %s: %.1f MiB more after 5 s, %.1f MiB "
      "after 50 s\n",
      kThreads, name, early, ResidentMiB() - before);
}

}  // namespace
}  // namespace tickwalk::internal

// Takes `start`, `memory`, `idle` or `cpu`, or does them all.
int main(int argc, char** argv) {
  using namespace tickwalk;
  using namespace tickwalk::internal;
  const std::string part = argc > 1 ? argv[1] : "";
  if (part == "first-start") PrintFirstStart();
  if (part.empty() || part == "start") PrintStartTimes();
  if (part.empty() || part == "memory") {
    PrintMemory("one loop", [] { test::Compute(); });
    PrintMemory("SQLite", [] { test::RunSqlite(2000); });
  }
  if (part.empty() || part == "idle") PrintCostOfIdleThreads();
  if (part.empty() || part == "cpu") {
    PrintOverhead("timer", TickSource::kTimer, 100);
    PrintOverhead("timer", TickSource::kTimer, 1000);
    PrintOverhead("signal", TickSource::kSignal, 1000);
    PrintOverhead("perf", TickSource::kPerf, 1000);
  }
}
