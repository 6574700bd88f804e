// What a language runtime pays: for each scope, for a code event, and in Lua.
#include <benchmark/benchmark.h>
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <thread>
#include <vector>

#include "lua_profiler.h"

namespace {

char subject;

template <typename Scope, auto... kArguments>
void EnterAndLeave(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) Scope scope{kArguments...};
}
BENCHMARK_TEMPLATE(EnterAndLeave, tickwalk::VmStateScope,
                   tickwalk::VmState::kGc);
BENCHMARK_TEMPLATE(EnterAndLeave, tickwalk::EntryScope);
BENCHMARK_TEMPLATE(EnterAndLeave, tickwalk::ExitScope, &subject);
BENCHMARK_TEMPLATE(EnterAndLeave, tickwalk::ExternalCallbackScope, &subject);
BENCHMARK_TEMPLATE(EnterAndLeave, tickwalk::InterpretedFrameScope, &subject);

// Bursts with pauses, so that none is dropped. The time is the thread's own,
// and `all_threads_ns` adds the reader's.
void OneSpan(benchmark::State& state) {
  constexpr int kBurst = 2000;
  tickwalk::Profiler profiler({.rate_hz = 100, .symbolize = false});
  if (state.range(0) != 0 && !profiler.Start().ok())
    return state.SkipWithError("cannot profile");
  const tickwalk::ScopedLabel label("route", "/search");
  const auto run_bursts = [&state] {
    for ([[maybe_unused]] auto iteration : state) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < kBurst; ++i)
        const tickwalk::ScopedSpan span("request");
      state.SetIterationTime(std::chrono::duration<double>(
                                 std::chrono::steady_clock::now() - start)
                                 .count() /
                             kBurst);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  };
  const std::clock_t before = std::clock();
  run_bursts();
  state.counters["all_threads_ns"] =
      1e9 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC /
      kBurst / static_cast<double>(state.iterations());
}
BENCHMARK(OneSpan)
    ->ArgName("profiling")
    ->Arg(0)
    ->Arg(1)
    ->Iterations(150)
    ->UseManualTime();

// The peer: a span needs two of these.
void ReadTheClock(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(std::chrono::steady_clock::now());
}
BENCHMARK(ReadTheClock);

// One iteration moves, deletes and creates a function, at a random place.
void ThreeCodeEvents(benchmark::State& state) {
  const auto live = static_cast<uintptr_t>(state.range(0));
  const auto start_of = [](uintptr_t index) {
    return reinterpret_cast<char*>((uintptr_t{1} << 40) + index * 512);
  };
  bool is_ok = true;
  const auto create = [&](uintptr_t index) {
    tickwalk::CodeDescription code;
    code.start = start_of(index);
    code.size = 200;
    code.name = "a function with a usual name";
    code.positions.resize(8);
    is_ok &= tickwalk::CodeCreated(std::move(code)).ok();
  };
  for (uintptr_t i = 0; i < live; ++i) create(i);
  std::minstd_rand random(1);
  for ([[maybe_unused]] auto iteration : state) {
    const uintptr_t index = random() % std::max<uintptr_t>(live, 1);
    is_ok &= tickwalk::CodeMoved(start_of(index), start_of(index) + 256).ok() &&
             tickwalk::CodeDeleted(start_of(index) + 256).ok();
    create(index);
  }
  for (uintptr_t i = 0; i < live; ++i)
    is_ok &= tickwalk::CodeDeleted(start_of(i)).ok();
  if (!is_ok) state.SkipWithError("an event failed");
}
BENCHMARK(ThreeCodeEvents)->Arg(10'000)->Arg(100'000);

double CpuSecondsOfScript(lua_State* lua) {
  timespec before = {};
  timespec after = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
  static_cast<void>(luaL_dofile(lua, SPLIT_SCRIPT));
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
  return static_cast<double>(after.tv_sec - before.tv_sec) +
         1e-9 * static_cast<double>(after.tv_nsec - before.tv_nsec);
}

// The median ratio of neighbouring runs, which a noisy machine disturbs least.
void LuaOverEmptyHandler(benchmark::State& state) {
  lua_State* lua = luaL_newstate();
  luaL_openlibs(lua);
  LuaProfiler profiler(lua);
  tickwalk::Sampler empty([](const tickwalk::RegisterState&) {});
  std::vector<double> ratios;
  for ([[maybe_unused]] auto iteration : state) {
    if (!empty.Start().ok()) return state.SkipWithError("cannot sample");
    const double baseline = CpuSecondsOfScript(lua);
    empty.Stop();
    if (!profiler.Start().ok()) return state.SkipWithError("cannot profile");
    ratios.push_back(CpuSecondsOfScript(lua) / baseline);
    profiler.Stop();
  }
  std::sort(ratios.begin(), ratios.end());
  state.counters["ratio"] = ratios[ratios.size() / 2];
  lua_close(lua);
}
BENCHMARK(LuaOverEmptyHandler)->Iterations(31)->Unit(benchmark::kMillisecond);

}  // namespace

BENCHMARK_MAIN();
