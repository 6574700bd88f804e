// The walker beside its peers: through code that it has not seen, and warm, on
// a stack that never changes. It ends with the ratios.
#define UNW_LOCAL_ONLY
#include <absl/debugging/stacktrace.h>
#include <benchmark/benchmark.h>
#include <libunwind.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tickwalk/tickwalk.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "unwind/rule_cache.h"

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

using Times = std::map<std::string, std::vector<double>>;  // By contender.

void KeepMedians(const std::string& name, Times& times) {
  for (auto& [contender, list] : times) {
    std::sort(list.begin(), list.end());
    nanoseconds[name][contender] = list[list.size() / 2];
  }
}

// The contenders take short turns, since the machine's speed drifts.
void Warm(benchmark::State& state, int depth, bool frame_pointers,
          const std::string& name) {
  constexpr int kTurn = 1000;
  Times times;
  (frame_pointers ? Descend_no_omit : Descend_omit)(depth, [&] {
    ucontext_t context;
    getcontext(&context);
    const RegisterState registers =
        tickwalk::RegisterStateFromContext(&context);
    for ([[maybe_unused]] auto iteration : state) {
      for (const Contender& contender : kContenders) {
        if (contender.needs_frame_pointers && !frame_pointers) continue;
        int found = 0;
        const auto start = Clock::now();
        for (int i = 0; i < kTurn; ++i)
          benchmark::DoNotOptimize(found = contender.walk(registers, depth));
        const std::chrono::duration<double, std::nano> time =
            Clock::now() - start;
        times[contender.name].push_back(time.count() / kTurn);
        if (found != depth)
          return state.SkipWithError("the walk was cut short");
      }
    }
  });
  KeepMedians(name, times);
}

// In a new process, after a walk of a shallow stack has set the contender up.
double TimeFirstWalk(const Contender& contender) {
  static auto* const shared =
      static_cast<double*>(mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto walk = [&] {
    ucontext_t context;
    getcontext(&context);
    const RegisterState registers =
        tickwalk::RegisterStateFromContext(&context);
    const auto start = Clock::now();
    contender.walk(registers, kMaxFrames);
    *shared =
        std::chrono::duration<double, std::nano>(Clock::now() - start).count();
  };
  const pid_t child = fork();
  if (child == 0) {
    // The fork has made its pages copy-on-write, which a real walk would not
    // meet.
    tickwalk::internal::rule_cache.Touch();
    Descend_no_omit(1, walk);
    Descend_omit(64, walk);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return *shared;
}

void FirstWalks(benchmark::State& state) {
  Times times;
  for ([[maybe_unused]] auto iteration : state) {
    for (const Contender& contender : kContenders) {
      if (!contender.needs_frame_pointers)
        times[contender.name].push_back(TimeFirstWalk(contender));
    }
  }
  KeepMedians("first/tables/64", times);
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
  benchmark::RegisterBenchmark("first", FirstWalks)->Iterations(101);
  for (const bool frame_pointers : {false, true}) {
    for (const int depth : {8, 64, 256}) {
      const std::string name =
          std::string(frame_pointers ? "warm/frame_pointers/"
                                     : "warm/tables/") +
          std::to_string(depth);
      benchmark::RegisterBenchmark(name.c_str(), Warm, depth, frame_pointers,
                                   name);
    }
  }
  benchmark::RegisterBenchmark("warm/labelled/64", [](benchmark::State& state) {
    const tickwalk::ScopedLabel label("key", "value");
    Warm(state, 64, false, "warm/labelled/64");
  });
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  PrintRatios();
}
