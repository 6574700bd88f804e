// Saves the same ticks twice: with names, and with addresses alone. A third
// argument lets it fetch debug data.
#include <tickwalk/tickwalk.h>

#include <cstdlib>
#include <iterator>

namespace {

tickwalk::TickSample ticks[100];
std::atomic<size_t> taken{0};

[[gnu::noinline]] void Spin() {
  while (taken < std::size(ticks)) std::rand();
}

}  // namespace

int main(int argc, char** argv) {
  tickwalk::Sampler sampler([](const tickwalk::RegisterState& registers) {
    if (taken < std::size(ticks)) ticks[taken++].Init(registers);
  });
  if (argc < 3 || !sampler.Start().ok()) return 1;
  Spin();
  sampler.Stop();
  for (const bool symbolize : {true, false}) {
    tickwalk::ProfileBuilder builder(
        {.symbolize = symbolize, .fetch_debug_data = argc > 3});
    for (const tickwalk::TickSample& tick : ticks) {
      if (!builder.Add(tick).ok()) return 1;
    }
    if (!builder.Build().Save(argv[symbolize ? 1 : 2]).ok()) return 1;
  }
}
