// A host with its own timer and signal handler. It uses tickwalk only to walk
// the stack in the handler, and to name and save the ticks afterwards.
#include <sys/time.h>
#include <tickwalk/tickwalk.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <random>
#include <vector>

namespace {

constexpr int kRateHz = 100;
constexpr size_t kTickCount = 50;

tickwalk::TickSample ticks[kTickCount];
std::atomic<size_t> ticks_taken{0};

void OnTick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const size_t index = ticks_taken.fetch_add(1);
  if (index < kTickCount)
    ticks[index].Init(tickwalk::RegisterStateFromContext(context));
}

void SetTimer(suseconds_t microseconds) {
  const itimerval timer = {{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void ShuffleAndSort() {
  std::minstd_rand random(1);
  std::vector<unsigned> numbers(100'000);
  while (ticks_taken < kTickCount) {
    std::generate(numbers.begin(), numbers.end(), std::ref(random));
    std::sort(numbers.begin(), numbers.end());
  }
}

tickwalk::Status SaveTicks(const char* path) {
  tickwalk::ProfileBuilder builder({kRateHz});
  for (const tickwalk::TickSample& tick : ticks) {
    if (tickwalk::Status status = builder.Add(tick); !status.ok())
      return status;
  }
  return builder.Build().Save(path);
}

}  // namespace

int main(int argc, char** argv) {
  tickwalk::RegisterThread();
  struct sigaction action = {};
  action.sa_sigaction = OnTick;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);

  SetTimer(1'000'000 / kRateHz);
  ShuffleAndSort();
  SetTimer(0);

  const char* path = argc > 1 ? argv[1] : "own_handler.folded";
  if (const tickwalk::Status status = SaveTicks(path); !status.ok()) {
    std::cerr << "own_handler: " << status.message() << '\n';
    return 1;
  }
  std::cout << "Saved " << kTickCount << " ticks to " << path << '\n';
}
