// The walker beside its peers: warm, on a stack that never changes, and on real
// ticks, where little is in any cache. It ends with the ratios.
#define UNW_LOCAL_ONLY
#include <absl/debugging/stacktrace.h>
#include <benchmark/benchmark.h>
#include <libunwind.h>
#include <tickwalk/tickwalk.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "support/workloads.h"

void Descend_omit(int depth, const std::function<void()>& at_bottom);  // NOLINT
void Descend_no_omit(int depth,
                     const std::function<void()>& at_bottom);  // NOLINT

namespace {

using Clock = std::chrono::steady_clock;
using tickwalk::RegisterState;

constexpr int kMaxFrames = 512;
void* frames[kMaxFrames];
uintptr_t stack_top;

// Each returns how many frames it found. The peers start at their own frame.
int Tickwalk(const RegisterState& registers, int limit) {
  tickwalk::SampleInfo info;
  tickwalk::GetStackSample(registers, frames, static_cast<size_t>(limit),
                           &info);
  return static_cast<int>(info.frames_count);
}

int Libunwind(const RegisterState& /*registers*/, int limit) {
  return unw_backtrace(frames, limit);
}

int Abseil(const RegisterState& registers, int limit) {
  return absl::GetStackTraceWithContext(frames, limit, 0, registers.context,
                                        nullptr);
}

int BareChase(const RegisterState& registers, int limit) {
  auto lowest = reinterpret_cast<uintptr_t>(registers.sp);
  int count = 0;
  for (auto fp = reinterpret_cast<uintptr_t>(registers.fp);
       count < limit && fp >= lowest && fp < stack_top && fp % sizeof fp == 0;
       ++count) {
    frames[count] = reinterpret_cast<void**>(fp)[1];
    lowest = fp + 1;
    fp = *reinterpret_cast<uintptr_t*>(fp);
  }
  return count;
}

struct Contender {
  std::string name;
  int (*walk)(const RegisterState&, int);
  bool needs_frame_pointers;
};
const Contender kContenders[] = {{"tickwalk", Tickwalk, false},
                                 {"unw_backtrace", Libunwind, false},
                                 {"absl", Abseil, true},
                                 {"chase", BareChase, true}};

std::map<std::string, std::map<std::string, double>>
    nanoseconds;  // By case and contender.

void Warm(benchmark::State& state, const Contender& contender, int depth,
          bool frame_pointers, const std::string& name) {
  (frame_pointers ? Descend_no_omit : Descend_omit)(depth, [&] {
    ucontext_t context;
    getcontext(&context);
    const RegisterState registers =
        tickwalk::RegisterStateFromContext(&context);
    int found = 0;
    const auto start = Clock::now();
    for ([[maybe_unused]] auto iteration : state)
      benchmark::DoNotOptimize(found = contender.walk(registers, depth));
    const std::chrono::duration<double, std::nano> time = Clock::now() - start;
    nanoseconds[name][contender.name] =
        time.count() / static_cast<double>(state.iterations());
    if (found != depth) state.SkipWithError("the walk was cut short");
  });
}

// The contenders take turns, so that none warms the stack for another. A turn
// is many ticks, so that each runs once a millisecond, as it would in a
// profiler.
void RealTicks(benchmark::State& state) {
  constexpr size_t kTicksEach = 5000;
  constexpr size_t kTurn = 50;
  constexpr size_t kCount = std::size(kContenders);
  std::vector<double> times[kCount];
  double depths[kCount] = {};
  for (std::vector<double>& list : times)
    list.assign(kTicksEach, 0), list.clear();
  Libunwind({}, 4);  // libunwind allocates at first.
  size_t tick = 0;
  tickwalk::Sampler sampler([&](const RegisterState& registers) {
    if (tick == kCount * kTicksEach) return;
    const size_t turn = tick++ / kTurn % kCount;
    const auto walk = kContenders[turn].walk;
    Clock::now();  // Warms the clock.
    const auto start = Clock::now();
    const int depth = walk(registers, kMaxFrames);
    const std::chrono::duration<double, std::nano> time = Clock::now() - start;
    times[turn].push_back(time.count());
    depths[turn] += depth;
  });
  if (!sampler.Start().ok())
    return state.SkipWithError("cannot start the sampler");
  for ([[maybe_unused]] auto iteration : state) {
    while (sampler.samples_taken() < kCount * kTicksEach)
      tickwalk::test::RunSqlite(20'000);
  }
  sampler.Stop();
  for (size_t i = 0; i < kCount; ++i) {
    const std::string& name = kContenders[i].name;
    std::sort(times[i].begin(), times[i].end());
    nanoseconds["SQLite ticks, mean"][name] =
        std::accumulate(times[i].begin(), times[i].end(), 0.0) / kTicksEach;
    nanoseconds["SQLite ticks, median"][name] = times[i][kTicksEach / 2];
    nanoseconds["SQLite ticks, 99th percentile"][name] =
        times[i][kTicksEach * 99 / 100];
    state.counters[name + " frames"] = depths[i] / kTicksEach;
  }
}

void PrintRatios() {
  std::printf("\n%-34s %12s   each peer's time over tickwalk's\n", "",
              "tickwalk ns");
  for (auto& [name, times] : nanoseconds) {
    if (!times.contains("tickwalk")) continue;
    std::printf("%-34s %12.0f", name.c_str(), times["tickwalk"]);
    for (const auto& [peer, time] : times) {
      if (peer != "tickwalk")
        std::printf("   %s %.2f", peer.c_str(), time / times["tickwalk"]);
    }
    std::printf("\n");
  }
}

}  // namespace

int main(int argc, char** argv) {
  stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  tickwalk::RegisterThread();
  for (const bool frame_pointers : {false, true}) {
    for (const int depth : {8, 64, 256}) {
      const std::string name =
          std::string(frame_pointers ? "warm/frame_pointers/"
                                     : "warm/tables/") +
          std::to_string(depth);
      for (const Contender& contender : kContenders) {
        if (contender.needs_frame_pointers && !frame_pointers) continue;
        benchmark::RegisterBenchmark((name + "/" + contender.name).c_str(),
                                     Warm, contender, depth, frame_pointers,
                                     name);
      }
    }
  }
  benchmark::RegisterBenchmark("real_ticks/sqlite", RealTicks)
      ->Iterations(1)
      ->Unit(benchmark::kSecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  PrintRatios();
}
