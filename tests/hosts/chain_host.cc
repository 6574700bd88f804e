// Samples the chain of chain.h with the real Sampler, on the main thread and on
// another, and checks every stack. It needs only tickwalk::core, so it is built
// for every target and with every linker.
//
// Usage: chain_host [MIN_EXACT_PERCENT [tables-lie]]
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <string>
#include <thread>

#include "chain.h"

namespace {

constexpr size_t kTicks = 1000;

tickwalk::TickSample ticks[kTicks];
size_t tick_count;
volatile int stop;
void* volatile outer_return;
void* runner_return;

// Without ARM's Thumb bit. Elsewhere that bit changes no function's range.
uintptr_t Even(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) & ~uintptr_t{1};
}

// A letter for the chain's function at the address, or '.' for other code.
char LetterAt(uintptr_t address) {
  const std::pair<void*, char> starts[] = {
      {reinterpret_cast<void*>(ChainBegin), '.'},
      {reinterpret_cast<void*>(ChainCompare), 'C'},
      {reinterpret_cast<void*>(ChainSort), 'S'},
      {reinterpret_cast<void*>(ChainFill), 'F'},
      {reinterpret_cast<void*>(ChainOuter), 'O'},
      {reinterpret_cast<void*>(ChainEnd), '.'}};
  char letter = '.';
  for (const auto& [start, own_letter] : starts) {
    if (address >= Even(start)) letter = own_letter;
  }
  return letter;
}

// The stack up to ChainOuter, with each run of other code as one dot.
std::string Shape(const tickwalk::TickSample& tick, size_t* length) {
  std::string shape;
  for (*length = 0;
       *length < tick.frames_count && (shape.empty() || shape.back() != 'O');
       ++*length) {
    const char letter =
        LetterAt(reinterpret_cast<uintptr_t>(tick.frames[*length]) -
                 (*length > 0 ? 1 : 0));
    if (letter != '.' || shape.empty() || shape.back() != '.') shape += letter;
  }
  return shape;
}

bool IsExact(const tickwalk::TickSample& tick) {
  size_t length = 0;
  const std::string shape = Shape(tick, &length);
  const char* const true_shapes[] = {"O", "FO", ".FO", "SO", ".SO", "C.SO"};
  return std::find(std::begin(true_shapes), std::end(true_shapes), shape) !=
             std::end(true_shapes) &&
         length + 2 < tick.frames_count &&
         Even(tick.frames[length]) == Even(outer_return) &&
         Even(tick.frames[length + 1]) == Even(runner_return) &&
         (tick.end == tickwalk::WalkEnd::kComplete ||
          tick.end == tickwalk::WalkEnd::kGuessed);
}

void OnTick(const tickwalk::RegisterState& registers) {
  if (outer_return == nullptr || stop != 0) return;
  ticks[tick_count++].Init(registers);
  stop = tick_count == kTicks ? 1 : 0;
}

[[gnu::noinline]] bool SampleChain(const char* thread, double min_percent,
                                   bool tables_lie) {
  runner_return = __builtin_return_address(0);
  outer_return = nullptr;
  tick_count = 0;
  stop = 0;
  tickwalk::SamplerOptions options;
  options.interval = std::chrono::microseconds(500);
  tickwalk::Sampler sampler(OnTick, options);
  if (const tickwalk::Status status = sampler.Start(); !status.ok()) {
    std::printf("%s\n", status.message().c_str());
    return false;
  }
  ChainOuter([](void* address) { outer_return = address; }, &stop);
  sampler.Stop();

  unsigned exact = 0;
  unsigned complete = 0;
  unsigned wrong_but_complete = 0;
  unsigned shown = 0;
  for (const tickwalk::TickSample& tick : ticks) {
    const bool is_exact = IsExact(tick);
    exact += is_exact ? 1 : 0;
    if (tick.end == tickwalk::WalkEnd::kComplete)
      ++(is_exact ? complete : wrong_but_complete);
    if (is_exact || ++shown > 8) continue;
    size_t length = 0;
    std::printf("  wrong: %s, end %d:", Shape(tick, &length).c_str(),
                static_cast<int>(tick.end));
    for (size_t i = 0; i < tick.frames_count; ++i)
      std::printf(" %p", tick.frames[i]);
    std::printf("\n");
  }
  const double percent = 100.0 * exact / kTicks;
  std::printf("%s thread: %.1f%% exact, %u complete, %u wrong but complete\n",
              thread, percent, complete, wrong_but_complete);
  return percent >= min_percent && (tables_lie || wrong_but_complete == 0);
}

}  // namespace

int main(int argc, char** argv) {
  const double min_percent = argc > 1 ? std::strtod(argv[1], nullptr) : 99.5;
  const bool on_main = SampleChain("main", min_percent, argc > 2);
  bool on_other = false;
  std::thread([&] {
    on_other = SampleChain("other", min_percent, argc > 2);
  }).join();
  return on_main && on_other ? 0 : 1;
}
