// On a system that tickwalk cannot sample, a host builds, runs and is told so.
#include <tickwalk/tickwalk.h>

#include <cstdio>

int main() {
  static tickwalk::TickSample tick;
  tick.Init({&tick, &tick, &tick});
  const tickwalk::Status sampler =
      tickwalk::Sampler([](const tickwalk::RegisterState&) {}).Start();
  const tickwalk::Status profiler = tickwalk::Profiler().Start();
  std::puts(sampler.message().c_str());
  const bool is_told = sampler.code() == tickwalk::StatusCode::kUnsupported &&
                       profiler.message() == sampler.message();
  return is_told && tick.pc == nullptr && !tickwalk::RegisterThread() ? 0 : 1;
}
